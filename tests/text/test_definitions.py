"""The one rule for what a definition is."""

import pytest

from grepseek.search.assist.term import Term
from grepseek.text import DefinitionKind, corpus_line, definition_regex, definitions_in

BODY, VALUE, DECLARATION = DefinitionKind
CASES = [
    ("py", "    async def pay(self):", BODY),
    ("py", "class pay(Base):", BODY),
    ("py", "pay: int = 3", VALUE),
    ("py", "    pay = 3\n    class pay is the word", None),
    ("rs", 'pub(crate) unsafe extern "C" fn pay<T>(', BODY),
    ("rs", "macro_rules! pay {", BODY),
    ("rs", "pub const pay: u8 = 1;", VALUE),
    ("rs", "impl<T: Clone> From<T> for pay {", DECLARATION),
    ("rs", "    let x = pay(1);", None),
    ("go", "func (s *Server[T]) pay(to string) error {", BODY),
    ("go", "type (\n\tpay struct {", BODY),
    ("go", "\tif err := s.pay(to); err != nil {", None),
    ("ts", "export default async function* pay() {", BODY),
    ("ts", "export const pay = async (to: string): Promise<void> => {", BODY),
    ("ts", "export interface pay extends Base {", BODY),
    ("ts", "  private async pay(\n    to: string,\n  ): Promise<Map<string, number>> {", BODY),
    ("js", "Bank.prototype.pay = function (to) {", BODY),
    ("js", "const pay = require('./pay')", None),
    ("js", "  pay('rent', () => {\n    run()\n  })\n  pay(1)\n  if (late) {", None),
    ("java", "    public static <T> List<T> pay(int a,\n        int b) throws One, Two {", BODY),
    ("java", "    void pay(int a);", DECLARATION),
    ("java", "    private static final int pay = 3;", VALUE),
    ("java", "        return pay(1);\n        Runnable r = new pay() {", None),
    ("c", "static const char *pay(int a)\n{", BODY),
    ("c", "static int\npay(int a,\n    int b)\n{", BODY),
    ("c", "#  define\tpay(x) 1", BODY),
    ("h", "typedef struct {\n  int a;\n} pay;", BODY),
    ("h", "struct pay\n{", BODY),
    ("h", "int pay(int a,\n        int b);", DECLARATION),
    ("c", "  else pay(1);\npay(2);\nstruct pay *one;", None),
    ("cc", "void Bank::pay(int a) const {", BODY),
    ("rb", "  def self.pay(to)", BODY),
    ("sh", "pay() {", BODY),
    ("md", "def pay():", None),
]


@pytest.mark.parametrize(("suffix", "text", "kind"), CASES)
def test_a_definition_is_told_from_a_use(suffix, text, kind):
    found = [one.kind for one in definitions_in(f"a.{suffix}", text, ["pay"])]
    assert found == ([] if kind is None else [kind])


@pytest.mark.parametrize(("suffix", "text"), [case[:2] for case in CASES if case[2] is not None])
def test_the_kernel_finds_whatever_the_rule_does(suffix, text):
    pattern = definition_regex(["pay"])
    is_in = Term((pattern,), patterns=(pattern,), rigid=True).compiled.is_in
    fields = {"file": f"a.{suffix}", "line": 1}
    assert is_in(corpus_line("a#1", "a", text, fields))
    assert not is_in(corpus_line("a#1", "a", "    x = pay(1)", fields))
