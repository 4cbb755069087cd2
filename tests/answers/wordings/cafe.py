"""A small made-up project, as the commits that built it: (message, {path: full new text})."""

COMMITS = [
    (
        "Start the cafe with a kitchen",
        {
            "README.md": """\
# Cafe

A small cafe: it takes orders, bakes them and rings them up.
""",
            "pyproject.toml": """\
[project]
name = "cafe"
version = "0.1.0"
description = "Takes orders, bakes them and rings them up"
dependencies = ["requests"]

[tool.pytest.ini_options]
testpaths = ["tests"]
""",
            "cafe/__init__.py": '''\
"""A small cafe that takes orders and bakes them."""
''',
            "cafe/kitchen/__init__.py": '''\
"""The kitchen: ovens, kettles and baking."""
''',
            "cafe/kitchen/oven.py": '''\
"""The appliances, and baking with them."""

MAX_TEMP = 250


class Appliance:
    """Anything in the kitchen that has a plug."""

    running = False

    def switch_on(self):
        self.running = True


class Oven(Appliance):
    """An electric oven."""

    def heat(self, degrees):
        """Bring the oven up to a temperature."""
        self.switch_on()
        self.degrees = degrees


class PizzaOven(Oven):
    """An oven with a stone floor."""


class Kettle(Appliance):
    def boil(self):
        self.switch_on()
        return "hot water"


def bake(item, degrees=180):
    """Bake one item in a fresh oven."""
    oven = Oven()
    oven.heat(degrees)
    return f"baked {item}"


def warm_plates():
    oven = Oven()
    oven.heat(60)
''',
        },
    ),
    (
        "Take orders at the counter",
        {
            "cafe/counter.py": '''\
"""The front of the house: the menu, the till and orders."""

from cafe.kitchen.oven import bake


class Menu:
    def __init__(self):
        self.prices = {"scone": 3, "pie": 5}

    def get(self, item):
        """Return the price of an item."""
        return self.prices[item]


class Till:
    def open(self):
        self.total = 0

    def ring_up(self, price):
        self.total += price

    def close(self):
        return self.total


def serve(item):
    """Bake an item and put it on a plate."""
    return f"{bake(item)} on a plate"


def call(customer):
    """Shout a customer's name across the room."""
    print(f"Ready for {customer}!")


def order(items, customer="guest"):
    """Serve each item and return the bill."""
    menu = Menu()
    till = Till()
    till.open()
    for item in items:
        till.ring_up(menu.get(item))
        serve(item)
    call(customer)
    return till.close()
''',
            "tests/test_cafe.py": """\
from cafe.counter import order
from cafe.kitchen.oven import bake


def test_bake():
    assert bake("pie") == "baked pie"


def test_order_adds_up():
    assert order(["pie", "scone"]) == 8
""",
        },
    ),
    (
        "Fetch prices and stock from the supplier",
        {
            "cafe/web.py": '''\
"""Talking to the supplier over HTTP."""

import requests

SUPPLIER_URL = "https://supplier.example"


def fetch_prices():
    return requests.get(f"{SUPPLIER_URL}/prices", timeout=5).json()


def check_stock(item):
    return requests.get(f"{SUPPLIER_URL}/stock/{item}").ok
''',
        },
    ),
    (
        "Add the session cookie\n\nRegulars were tired of signing in on every visit.",
        {
            "cafe/web.py": '''\
"""Talking to the supplier over HTTP."""

import requests

SUPPLIER_URL = "https://supplier.example"


def fetch_prices():
    return requests.get(f"{SUPPLIER_URL}/prices", timeout=5).json()


def check_stock(item):
    return requests.get(f"{SUPPLIER_URL}/stock/{item}").ok


class WebSession:
    def __init__(self, user):
        self.user = user
        self.modified = False

    def close(self, response):
        save_cookie(self, response)


def session(user):
    """Start a visit for a user."""
    return WebSession(user)


def save_cookie(visit, response):
    """The session cookie is written when the visit is closed, and only if it was modified."""
    if visit.modified:
        response["Set-Cookie"] = f"session={visit.user}"
''',
        },
    ),
    (
        "Cap the oven temperature\n\nA typo in a recipe burnt a whole tray of scones.",
        {
            "cafe/kitchen/oven.py": '''\
"""The appliances, and baking with them."""

MAX_TEMP = 250


class Appliance:
    """Anything in the kitchen that has a plug."""

    running = False

    def switch_on(self):
        self.running = True


class Oven(Appliance):
    """An electric oven."""

    def heat(self, degrees):
        """Bring the oven up to a temperature, but never past the limit."""
        self.switch_on()
        self.degrees = min(degrees, MAX_TEMP)


class PizzaOven(Oven):
    """An oven with a stone floor."""


class Kettle(Appliance):
    def boil(self):
        self.switch_on()
        return "hot water"


def bake(item, degrees=180):
    """Bake one item in a fresh oven."""
    oven = Oven()
    oven.heat(degrees)
    return f"baked {item}"


def warm_plates():
    oven = Oven()
    oven.heat(60)
''',
            "tests/test_cafe.py": """\
from cafe.counter import order
from cafe.kitchen.oven import MAX_TEMP, Oven, bake


def test_bake():
    assert bake("pie") == "baked pie"


def test_order_adds_up():
    assert order(["pie", "scone"]) == 8


def test_heat_is_capped():
    oven = Oven()
    oven.heat(900)
    assert oven.degrees == MAX_TEMP
""",
        },
    ),
    (
        "Strip the Authorization header on a redirect\n\nOur credentials must not reach another host.",
        {
            "cafe/web.py": '''\
"""Talking to the supplier over HTTP."""

from urllib.parse import urlparse

import requests

SUPPLIER_URL = "https://supplier.example"


def fetch_prices():
    return requests.get(f"{SUPPLIER_URL}/prices", timeout=5).json()


def check_stock(item):
    return requests.get(f"{SUPPLIER_URL}/stock/{item}").ok


class WebSession:
    def __init__(self, user):
        self.user = user
        self.modified = False

    def close(self, response):
        save_cookie(self, response)


def session(user):
    """Start a visit for a user."""
    return WebSession(user)


def save_cookie(visit, response):
    """The session cookie is written when the visit is closed, and only if it was modified."""
    if visit.modified:
        response["Set-Cookie"] = f"session={visit.user}"


def strip_auth(headers, old_url, new_url):
    """Remove the Authorization header when a redirect leads to another host."""
    if urlparse(old_url).hostname != urlparse(new_url).hostname:
        headers.pop("Authorization", None)


def follow_redirect(headers, old_url, new_url):
    strip_auth(headers, old_url, new_url)
    return requests.get(new_url, headers=headers, timeout=5)
''',
            "tests/test_cafe.py": """\
from cafe.counter import order
from cafe.kitchen.oven import MAX_TEMP, Oven, bake
from cafe.web import strip_auth


def test_bake():
    assert bake("pie") == "baked pie"


def test_order_adds_up():
    assert order(["pie", "scone"]) == 8


def test_heat_is_capped():
    oven = Oven()
    oven.heat(900)
    assert oven.degrees == MAX_TEMP


def test_redirect_drops_credentials():
    headers = {"Authorization": "example"}
    strip_auth(headers, "https://a.example", "https://b.example")
    assert headers == {}
""",
        },
    ),
    (
        "Add the command line",
        {
            "cafe/cli.py": '''\
"""The command line."""

import sys

from cafe.counter import order
from cafe.kitchen.oven import warm_plates


def main():
    warm_plates()
    print(order(sys.argv[1:]))
''',
            "pyproject.toml": """\
[project]
name = "cafe"
version = "0.1.0"
description = "Takes orders, bakes them and rings them up"
dependencies = ["requests"]

[tool.pytest.ini_options]
testpaths = ["tests"]

[project.scripts]
cafe = "cafe.cli:main"
""",
            "README.md": """\
# Cafe

A small cafe: it takes orders, bakes them and rings them up.

Run `cafe scone` to order a scone. Run the tests with `pytest`.
""",
        },
    ),
]
