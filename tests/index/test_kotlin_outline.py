from reef_lsp.files.text import Text
from reef_lsp.index.extract import extract

SOURCE = """import shop.Cart
import shop.util.*

const val LIMIT = 1
interface Store {
    fun load(): Int
}
class Shop {
    fun total(): Int { return LIMIT }
}
fun main() {}
"""


def test_kotlin_has_symbols_and_imports():
    facts = extract("Shop.kt", Text(SOURCE))
    assert [(one.name, one.kind) for one in facts.symbols] == [
        ("LIMIT", "constant"),
        ("Store", "interface"),
        ("load", "method"),
        ("Shop", "class"),
        ("total", "method"),
        ("main", "function"),
    ]
    assert [one.module for one in facts.imports] == ["shop.Cart", "shop.util"]
