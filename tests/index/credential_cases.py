"""Made-up credentials, by the name of their file. What stands «like this» has to go, and all else has to stay."""

import random
import string


def made_up(count, letters=string.ascii_letters + string.digits):
    return "".join(random.Random(count).choices(letters, k=count))


RANDOM, HEX = made_up(32), made_up(40, "0123456789abcdef")
TOKENS = [
    "ghp" + "_" + made_up(36),
    "AK" + "IA" + made_up(16, string.ascii_uppercase + "234567"),
    "AI" + "za" + made_up(35),
    "sk" + "_live_" + made_up(24),
    "sk" + "-ant-api03-" + made_up(40),
    "xox" + "b-1234567890-1234567890-" + made_up(24),
    "glp" + "at-" + made_up(20),
    "ey" + "J" + made_up(20) + ".ey" + "J" + made_up(30) + "." + made_up(43),
    "hooks.slack" + ".com/services/T0123ABCD/B0123ABCD/" + made_up(24),
]

# Each line is a case, and so is each block between blank lines.
LINES = {
    "settings.py": rf'''
        SECRET_KEY = "«django-insecure-k#2$(v9=x)q7^m!z0&w+e@5t%s8r_b1y4u(c3n-h6j*p{{a}}»"
        DATABASES = {{"default": {{"USER": "shop", "PASSWORD": "«sunshine»", "PORT": "5432"}}}}
        EMAIL_HOST_PASSWORD = '«correct horse battery staple»'
        db_password: str | None = "«Grüße-😀-9»"
        connect(host="db", user="shop", passwd="«it's \"x\" 1»".strip())
        connect(host="db", password=b"«hunter2»")
        PASSWORD = os.environ.get("DB_PASSWORD", "«hunter2»")
        PASSWORD = os.getenv("DATABASE_PW") or "«hunter2»"
        PASSWORD = env("PG", default="«hunter2»")
        os.environ["API_TOKEN"] = "«tr0ub4dor»"
        api_key: SecretStr = SecretStr("«hunter2»")
        STRIPE_KEY = "«{RANDOM}»"
        PASSWORD_REPLICA = "«{RANDOM}»"
        SECRET_KEY_FALLBACKS = ["«old-one-2019»", "«old-one-2020»"]
        URL = "postgres://shop:«p@ss:w0rd»@db.internal:5432/shop"
        BROKER = "redis://:«sunshine»@cache:6379/0"
        SENTRY = "https://«{HEX}»@sentry.internal/4"
        ODBC = "Driver=x;Server=db;Uid=sa;Pwd=«sunshine»;"
        DSN = "host=db user=shop password=«sunshine»"
        requests.get(url, auth=("shop", "«hunter2»"), headers={{"Authorization": "Bearer «{RANDOM}»"}})
        body = "{{\"password\": \"«hunter2»\"}}"
        # the old password was «hunter2»
        # password: «hunter2»
        if password == "«hunter2»":
        CACHE_PASSWORD = "«Pass@word1»"
        ADMIN_PASSWORD = "«Password1»"
        PAGE_ACCESS_TOKEN = "«fake-Tr0ub4dor»"
        client(secret="«my-super-secret»")
        run(env=["DB_PASSWORD=«sunshine»"])
        run(DB_PASSWORD=other)
        DB_USER, DB_PASSWORD = "«shop»", "«hunter22»"
        password = "«hunter22»" if DEBUG else "«hunter23»"
        API_KEYS = {{"live": "«{RANDOM}»"}}
        COLUMNS = {{"password": "VARCHAR(255)", "secret": "bytea"}}
        run(["mysqladmin", "ping", "-uroot", "-p«hunter22»"])
        parser.add_argument("--password", type=str, default="«sunshine»")
        password = f"{{prefix}}{{os.environ["PW"]}}"
        secret = "projects/shop/secrets/db"
        password = form["password"]
        password = request.POST.get("password", "")
        login(user=user, password=password2, token=self.token1)
        password: str = getpass("Password: ")
        print("password: " + password + " of " + name)
        url = "?password=" + password + "&user=" + name
        url = f"postgres://{{user}}:{{password}}@{{host}}/db"
        url = "postgres://%s:%s@db/shop"
        PASSWORD_FIELD = "password"
        PASSWORD_ENV = "DB_PASSWORD"
        password_min_length = "12"
        token_url = "https://id.internal/oauth2/token"
        token = "NAME"
        fields = ("password", "email")
        password = "pbkdf2_sha256$600000$c2FsdA${RANDOM}"
        password_hash = "{HEX}"
        checksum = "{HEX}"
        API_KEY = "your-api-key-here"
        SECRET_KEY = "changeme"
        errors = {{"password": "The password must have 8 characters."}}
        cache_key = "{HEX}"
        ''',
    "app.ts": rf"""
        const config = {{ jwtSecret: '«supersecret»', apiKey: `«{RANDOM}»` }};
        const secret = process.env.JWT_SECRET || '«keyboard-cat»';
        const password = process.env["DB_PASS"] ?? "«sunshine»";
        const kind = hidden ? "password" : "email";
        interface Login {{ password: string; token?: Token2 }}
        fetch(url, {{ credentials: "same-origin", headers: {{ Authorization: `Bearer ${{token}}` }} }});
        const labels = {{ password: "Password", forgotPassword: "Forgot?" }};
        """,
    "Main.java": """
        private static final String DB_PASSWORD = "«sunshine»";
        source.setPassword("«sunshine»");
        properties.put("password", "«sunshine»");
        DriverManager.getConnection(url, "shop", "«hunter2»");
        String url = "jdbc:mysql://db/shop?user=shop&password=«sunshine»&ssl=true";
        String url = "jdbc:oracle:thin:shop/«sunshine»@db:1521:shop";
        @Value("${db.password:«sunshine»}") String password;
        @Value("${db.password}") String password;
        """,
    "main.go": """
        password := "«sunshine»"
        var jwtKey = []byte("«sunshine»")
        sql.Open("mysql", "shop:«sunshine»@tcp(db:3306)/shop")
        Password string `json:"password"`
        """,
    "main.rs": """
        const API_KEY: &'static str = "«sunshine»";
        let password = env::var("DB_PASSWORD").unwrap_or_else(|_| "«sunshine»".into());
        """,
    "main.c": '#define WIFI_PASSWORD "«sunshine»"\nchar password[] = "«sunshine»";',
    "config.php": """
        define('DB_PASSWORD', '«sunshine»');
        'password' => env('DB_PASSWORD', '«sunshine»'),
        'password' => 'required|min:8',
        """,
    "build.gradle": 'storePassword "«sunshine»"',
    "compose.yaml": """
        POSTGRES_PASSWORD: «sunshine» # for now
        MYSQL_ROOT_PASSWORD: «12345678»
        RABBITMQ_DEFAULT_PASS: "«sun shine 9»"
        - DB_PASSWORD=«p@ss#w0rd!»
        - "DB_PASSWORD=«sunshine»"
        - DB_PASSWORD=${DB_PASSWORD:-«sunshine»}
        PGPASSWORD: ${PG:-«sunshine»}
        command: redis-server --requirepass «sunshine»
        test: mysqladmin ping -u root -p«sunshine»
        env: {DB_PASSWORD: «hunter2», MODE: fast}
        INFLUX_TOKEN: «sunshine»
        POSTGRES_PASSWORD: ${DB_PASSWORD}
        - DB_PASSWORD=${DB_PASSWORD:?must be set}
        POSTGRES_PASSWORD_FILE: /run/secrets/db_password
        password: "{{ vault_db_password }}"
        token: ${{ secrets.GITHUB_TOKEN }}
        password: *shared
        password: !vault |
        id-token: write
        secretName: shop-tls2
        """,
    "application.properties": """
        spring.datasource.password=«sun;shine&9»
        spring.mail.password = «sunshine»
        app.jwt.secret: «sunshine»
        #spring.datasource.password=«sunshine»
        spring.datasource.password=${DB_PASSWORD}
        spring.datasource.password=ENC(G6N718UuyPE5bHyWKyuLQSm02auQPUtm)
        app.jwt.token-validity=86400
        """,
    "messages_de.properties": "login.password=Kennwort",
    "appsettings.json": f"""
        "Default": "Server=db;User Id=sa;Password=«Sun!shine»;Encrypt=true"
        "Storage": "AccountName=shop;AccountKey=«{RANDOM}==»;EndpointSuffix=core.windows.net"
        "Other": "Password=«sunshine»;Server=db", "Last": "Server=db;Password=«Sun&shine»"
        "Password": null,
        "ClientSecret" : "«sunshine»",
        "Jwt": {{ "Issuer": "shop", "Key": "«ThisSignsEverything»" }}
        {{"name": "DB_PASSWORD", "value": "«sunshine»"}}
        "jsonwebtoken": "^9.0.2", "js-tokens": "4.0.0-beta1", "passport": "0.7.0"
        """,
    ".mcp.json": f'"args": ["-y", "server", "--api-key", "«sunshine»"], "env": {{"NOTION": "«{RANDOM}»"}}',
    "web.config": '<add key="SmtpPassword" value="«sunshine»" />\n<user name="ann" password="«sunshine»"/>',
    "pom.xml": "<password>«sunshine»</password>\n<password>${env.PASSWORD}</password>",
    "main.tf": 'master_password = "«sunshine»"\npassword = var.db_password2',
    "redis.conf": "requirepass «sunshine»",
    "setup.cfg": "password\xa0= «sunshine»\naws_secret_access_key\t=\t«sun/shine»",
    "Dockerfile": "ENV DB_PASSWORD «sunshine»\nENV MODE=fast API_KEY=«hunter2»\nARG DB_PASSWORD",
    "deploy.sh": """
        export DB_PASSWORD=«sunshine»
        PGPASSWORD=«sunshine» psql -h db
        curl -u shop:«sunshine» -H "X-Api-Key: «tr0ub4dor»" https://shop.internal
        docker run -e DB_PASSWORD=«sunshine» -p 80:80 shop
        login --password=«sunshine» --user ann
        export DB_PASSWORD="$(cat /run/secrets/db)"
        PASSWORD=$1
        echo ${PASSWORD:+has-one}
        mysql -u root -p"$PASSWORD" shop
        docker login --password-stdin registry2
        """,
    "init.sql": """
        CREATE USER 'shop'@'%' IDENTIFIED BY '«sunshine»';
        CREATE ROLE shop WITH LOGIN PASSWORD '«sunshine»';
        CREATE TABLE users (password VARCHAR(64), token CHAR(32));
        """,
    "lang/es/auth.php": "'password' => 'contraseña',",
    "README.md": "export DB_PASSWORD=«sunshine»\n**Password:** `«hunter2»`\nPassword: the one that you chose\nhttp://localhost:8000/a@b",
    "": f"""
        Set the db password to «Tr0ub4dor&3».
        Rotate the API key for staging to «{RANDOM}»
        The new password is "«sunshine»"
        Change the password from «hunter2» to «hunter3»
        Set the admin password to «sunshine».
        Use «hunter2» as the db password
        Find the user identified by `name`
        API_KEY=sk-...
        Say that the password changed!
        Why does password «hunter2» fail?
        Change the password to be optional
        Switch the password to argon2id
        Fix the token in {HEX}
        Use api key «{RANDOM}» for staging
        """
    + "\n".join(f"It was «{each}» before" for each in TOKENS),
}
BLOCKS = {
    "deploy.yaml": """
        {"kind":"Secret","data":{"stripe":"«c3Vuc2hpbmU=»"}}

        - value: «sunshine»
          name: API_TOKEN

        apiVersion: v1
        data:
          stripe: «c3Vuc2hpbmU=»
          config.ini: |
            «[db]»
            «login = sunshine»
        kind: Secret
        stringData:
          other: "«sunshine»"
          templated: {{ .Values.other }}
        metadata:
          name: shop
        ---
        kind: ConfigMap
        data:
          mode: sunshine

        kind: Secret
        data: {stripe: «c3Vuc2hpbmU=», other: "«c3Vu»"}

        env:
          - name: DB_PASSWORD
            value: «sunshine»
          - name: DB_HOST
            value: db
          - name: API_KEY
            valueFrom:
              secretKeyRef:
                name: shop
                key: api-key

        db:
          password: >-
            «sunshine»
          secret:
            «sunshine»
          token:
            from: vault2
        """,
    "deploy.json": """
        {
          "kind": "Secret",
          "data": {
            "stripe": "«c3Vuc2hpbmU=»"
          },
          "type": "Opaque"
        }
        """,
    "variables.tf": """
        variable "db_password" {
          type    = string
          default = "«sunshine»"
        }
        """,
    "settings.py": f"""
        SECRET_KEY = (
            "«{RANDOM}»"
            "«tail»"
        )

        if not password:
            "Nothing was typed, so ask again."
        """,
}
