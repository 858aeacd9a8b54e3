"""Files of credentials as programs write them. Every value is made up, and has MARK in it."""

import json

import openpyxl

from tests.folders import saved, word_file

MARK = "Zq7MARK"
BODY = [f"{MARK}{line}".ljust(64, "A") for line in range(4)]


def armoured(kind="OPENSSH ", end="\n"):
    return end.join([f"-----BEGIN {kind}PRIVATE KEY-----", *BODY, f"-----END {kind}PRIVATE KEY-----", ""])


def _sheet(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return saved(book)


_EXPORT = f"name,url,username,password\nbank,https://bank.example,ann,{MARK}1\n"
SECRET_FILES = {
    "id_rsa": armoured(),
    "backup/server.txt": armoured("RSA ", "\r\n").encode("utf-16"),
    "tls/bundle.pem": "-----BEGIN CERTIFICATE-----\n" + "QUJD\n" * 9000 + armoured("EC "),
    "laptop.asc": "-----BEGIN PGP PRIVATE KEY BLOCK-----\n\n" + "\n".join(BODY),
    "putty-key": "PuTTY-User-Key-File-3: ssh-rsa\nPrivate-Lines: 4\n" + "\n".join(BODY),
    "ec.der": b"\x30\x77\x02\x01\x01\x04\x20" + BODY[0].encode(),
    "wg0.conf": f"[Interface]\nPrivateKey = {BODY[0][:43]}=\n",
    "deploy.py": f'KEY = """{armoured()}"""\nprint(KEY)\n',
    "credentials.json": json.dumps({"token": MARK}),
    "my-project-4f1c.json": json.dumps({"type": "service_account", "private_key": armoured("")}, indent=2),
    "aws/profile": f"[default]\naws_access_key_id = AKIA1\naws_secret_access_key = {MARK}2\n",
    "ann_accessKeys.csv": f"\ufeffAccess key ID,Secret access key\r\nAKIA1,{MARK}3\r\n",
    "cluster.yaml": f"apiVersion: v1\nkind: Config\nusers:\n- user:\n    token: {MARK}4\n",
    "prod.env": f"DATABASE_URL=postgres://ann:{MARK}5@db/app\n",
    "Prod.ENV.bak": f"X={MARK}6\n",
    "keys.sh": f"# For the shop\nexport STRIPE_API_KEY={MARK}7\n",
    "config/db-secrets.yaml": f"db: {MARK}8\n",
    "terraform.tfstate": json.dumps({"outputs": MARK}),
    "Chrome Passwords.csv": _EXPORT,
    "export (2).csv": "My logins\n\n" + _EXPORT.replace(",", ";"),
    "logins.csv": f'"url","username","password","httpRealm"\n"https://a.example","ann","{MARK}9",""\n',
    "vault.json": json.dumps({"items": [{"login": {"username": "ann", "password": MARK}}]}, indent=2),
    "passwords.txt": f"bank {MARK}\n",
    "My passwords 2023.txt": f"bank {MARK}\n",
    "secrets/database": f"{MARK}\n",
    "env.production": f"A={MARK}\n",
    "variables.txt": f"DATABASE_URL=postgres://ann:{MARK}@db/app\r",
    "setup.sh": f"#!/bin/sh\nset -e\nexport DB_PASS={MARK}\n",
    "rclone.conf": f'[drive]\ntype = drive\ntoken = {{"access_token":"{BODY[0]}"}}\n',
    "npmrc": f"//packages.example/:_authToken={MARK}\n",
    "principal.json": json.dumps({"appId": "1", "password": MARK, "tenant": "2"}, indent=2),
    "late.json": json.dumps({"items": [*[{"notes": "x" * 500}] * 90, {"login": {"password": MARK}}]}),
    "sites.xml": f'<?xml version="1.0"?>\n<Server><Pass encoding="base64">{MARK}</Pass></Server>',
    "web-key.json": json.dumps({"kty": "EC", "d": MARK}),
    "app.json": json.dumps({"user": "ann", "password": MARK, "businessId": 4, "url": "https://wifi.example"}),
    "jackson.json": f'[ {{\n  "password" : "{MARK}"\n}} ]',
    "commented.conf": f"export DB_PASSWORD={MARK} # live\n",
    "ci.yaml": f"run: |\n  make all\nDatabase:\n  Password: {MARK}\n",
    "old.go": "package old\n" + "".join(f"// {line}\n" for line in armoured().split("\n")),
    "client.py": f'import shop\n\nshop.connect("sk_live_{BODY[0]}")\n',
}
"""Each is left out whole."""

DOCUMENTS_WITH_SECRETS = {
    "server.md": f"# Server\n\nIt hums in the attic.\n\n```\n{armoured()}```\n\nRestart it on Sundays.\n",
    "handover.docx": word_file(
        lambda document: [
            document.add_paragraph(line)
            for line in ["It hums in the attic.", *armoured().split("\n"), "Restart it on Sundays."]
        ]
    ),
    "key.eml": f"Subject: Key\n\nIt hums in the attic.\n\n{armoured()}\nRestart it on Sundays.\n",
    "accounts.xlsx": _sheet(["Site", "Username", "Password"], ["bank", "ann", MARK], ["shop", "ann", MARK]),
    "export.xlsx": _sheet(["n", "url", "username", "password"], [1, None, None, MARK], [2, "a", "ann", MARK]),
}
"""Their text is read, without the secret."""

_AROUND = "It hums in the attic.\n\n{}\n\nRestart it on Sundays.\n"
_ATTACHED = (
    f"--b\nContent-Type: text/plain\nContent-Disposition: attachment; filename=prod.env\n\nA={MARK}\n--b--"
)
TOKEN = f"ghp_{BODY[0][:36]}"
ONLY_AS_DOCUMENTS = {
    "headings.md": f"# {TOKEN}\n\n## Use {TOKEN}\n\n" + _AROUND.format(f"| a | {TOKEN} |\n|-|-|\n| 1 | 2 |"),
    "subject.eml": f"Subject: {TOKEN}\n\n{_AROUND.format('')}",
    "title.html": f"<title>{TOKEN}</title>{_AROUND.format('')}",
    "house.md": "# House\n\n" + _AROUND.format(f"| Site | Password |\n|-|-|\n| bank | {MARK} |"),
    "house.html": _AROUND.format(f"<table><tr><th>URL<th>Password<tr><td>bank<td>{MARK}</table>"),
    "attached.eml": f"Content-Type: multipart/mixed; boundary=b\n\n--b\n\n{_AROUND.format('')}{_ATTACHED}\n",
}
"""More of them, of which --raw cannot tell all."""
