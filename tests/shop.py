"""A small web shop with enough in it that a ranking can go wrong."""

SHOP = {
    "README.md": """
        # Corner shop

        A web shop: carts, checkout, payments and parcels.
        """,
    "docs/coupons.md": """
        # Coupons

        `apply_coupon` takes a percentage off the total. A coupon expires after thirty days, and cannot be combined.
        """,
    "shop/cart.py": '''
        """Carts and what is in them."""

        from shop.stock import reserve_stock


        class Cart:
            """What one customer means to buy."""

            max_lines = 50

            def __init__(self, customer):
                self.customer = customer
                self.lines = {}
                self.discount = 0

            def add_item(self, article, count):
                """Put some pieces of an article in, and hold them in the warehouse."""
                if len(self.lines) >= self.max_lines:
                    raise OverflowError(f"the basket of {self.customer} cannot take another line")
                reserve_stock(article, count)
                self.lines[article] = self.lines.get(article, 0) + count

            def remove_item(self, article):
                """Take all pieces of an article out."""
                del self.lines[article]

            def is_empty(self):
                return not self.lines

            def weigh(self):
                """In grams, for the postage."""
                return sum(article.grams * count for article, count in self.lines.items())

            def apply_coupon(self, coupon):
                """Take a percentage off the total."""
                if coupon.has_expired():
                    raise ValueError(f"coupon {coupon.code} is no longer valid")
                self.discount = coupon.percentage

            def total(self):
                full = sum(article.price * count for article, count in self.lines.items())
                return round(full * (100 - self.discount) / 100, 2)
        ''',
    "shop/stock.py": '''
        LEVELS = {}


        def reserve_stock(article, count):
            """Hold pieces back for a customer."""
            LEVELS[article] -= count
        ''',
    "shop/checkout.py": '''
        from shop.gateway import charge_card
        from shop.parcel import print_label


        def run_checkout(cart, card):
            """The checkout, from start to end."""
            charge_card(card, cart.total())
            print_label(cart.customer, cart.weigh())
        ''',
    "shop/gateway.py": """
        def charge_card(card, amount):
            return card.bank.debit(card.number, amount)
        """,
    "shop/parcel.py": """
        def print_label(person, grams):
            return f"{person.street}, {grams} g"
        """,
    "shop/utils.py": """
        def slugify(title):
            return title.lower().replace(" ", "-")
        """,
    "web/session.ts": """
        export function refreshAccessToken(session: Session): Token {
          return session.issuer.renew(session.token);
        }
        """,
    "abroad/rechnung.py": """
        def f1(x):
            # Berechnet die Mehrwertsteuer für alle Rechnungen eines Kunden.
            return x * 0.19
        """,
    "abroad/sklad.py": """
        def f2(x):
            # Проверяет остатки товаров на складе.
            return x > 0
        """,
    "abroad/yonghu.py": """
        def f3(x):
            # 验证用户的登录密码
            return bool(x)
        """,
    "abroad/envio.py": """
        def f4(x):
            # Calcula el coste del envío según la región.
            return x + 5
        """,
    "tests/test_cart.py": """
        from shop.cart import Cart


        def test_a_tenth_off(ten_percent):
            cart = Cart("Ann")
            cart.apply_coupon(ten_percent)
            assert cart.discount == 10
        """,
}
