from gitmem.api import Gitmem
from tests.support import function

CART = '''# Copyright 2020 The Authors. Licensed under the MIT licence.
"""Holds what a customer is about to buy."""

from shop.billing.tax import add_tax


class Cart:
    """The items of one visit."""

    def total(self):
        return add_tax(self.subtotal())

    def subtotal(self):
        return sum(self.prices)


def checkout(cart: Cart):
    return cart.total()
'''
TAX = function("add_tax", "return rounded(amount * 1.2)", parameters="amount") + function(
    "rounded", "return round(amount, 2)", parameters="amount"
)


def rates(word):
    return "".join(function(f"{word}_{n}", f"return {word}[{n}]") for n in range(30))


def build_shop(repo):
    repo.commit("Start the shop", {"README.md": "# Shop\n\nShop is a till for market stalls.\n"})
    repo.commit("Charge tax", {"tax.py": TAX})
    repo.commit(
        "Add a cart",
        {
            "tax.py": None,
            "shop/billing/tax.py": TAX,
            "shop/billing/rates.py": rates("table"),
            "shop/store/cart.py": CART,
            "tests/test_cart.py": "from shop.store.cart import checkout\n\n"
            + function("test_total", "checkout(None)", parameters=""),
            "pyproject.toml": '[project.urls]\nSource = "https://github.com/example/shop"\n',
        },
    )
    attempt = repo.commit("Round tax down", {"shop/billing/tax.py": TAX.replace(", 2)", " - 0.5)")})
    repo.commit(
        f'Revert "Round tax down"\n\nThis reverts commit {attempt}.\n\nAuditors want exact cents.',
        {"shop/billing/tax.py": TAX},
    )
    repo.commit(
        "Rewrite rates as a ledger (#12)",
        {
            "shop/billing/rates.py": rates("books"),
            "CHANGES.md": "- Rates come from a ledger, since tables drifted apart. #12\n",
        },
    )
    repo.git("tag", "v2.0")
    repo.commit(
        "Reformat with black", {"shop/billing/rates.py": rates("books").replace("\n", "\n\n")}
    )
    repo.commit("Fix typo", {"shop/store/cart.py": CART.replace("one visit", "a visit")})
    repo.commit(
        "feat!: take tax as a fraction",
        {"shop/billing/tax.py": TAX.replace("1.2", "(1 + RATE)")},
    )
    return repo


def wiki(repo, **options):
    return Gitmem(repo.path).wiki(**options)


def pages(repo, folder="docs/wiki"):
    files = sorted((repo.path / folder).iterdir())
    return {file.name: file.read_bytes().decode() for file in files if file.is_file()}


def states(report):
    return {page["path"].rpartition("/")[2]: page["state"] for page in report["pages"]}


def problems(report):
    """All but the undocumented modules."""
    found = (each for each in report["problems"] if each["kind"] != "undocumented")
    return sorted((each["kind"], each["path"].rpartition("/")[2]) for each in found)


def section(page, title):
    return page.partition(f"\n## {title}\n")[2].partition("\n## ")[0].partition("\n<!-- gitmem")[0]


def remember(repo, text, **options):
    return Gitmem(repo.path).remember(text, **{"kind": "decision", **options})["id"]
