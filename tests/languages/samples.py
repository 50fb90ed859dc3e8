"""Source with every form of definition, and the kind and qualified name of each symbol in it."""

_ECMASCRIPT = (
    """\
export default function () {}
export const LIMIT = 1, other = [1].map((each) => each)
const Row = React.memo(function Row() { const local = 1 })
class Bag { size = 0; add = () => {}; static *items() {} [Symbol.iterator]() {} }
Bag.prototype.clear = function () {}
exports.load = async (path) => {}
it.skip('doesn\\'t "fail"', () => {})
""",
    """function default, constant LIMIT, constant other, function Row, class Bag,
    variable Bag.size, method Bag.add, method Bag.items, method Bag.[Symbol.iterator],
    method Bag.clear, function load, test doesn't "fail\"""",
)
_TYPES = (
    """\
interface Store { get(key: string): string }
type Key = string
enum Mode { On }
namespace Disk { export function read(): void {} }
abstract class Base { abstract run(): void }
""",
    """type Store, method Store.get, type Key, type Mode, module Disk, function Disk.read,
    class Base, method Base.run""",
)
_TYPESCRIPT = (_ECMASCRIPT[0] + _TYPES[0], f"{_ECMASCRIPT[1]}, {_TYPES[1]}")

SAMPLES = {
    "python": (
        """\
LOW, high = 1, 2
type Pair[T] = tuple[T, T]
if LOW: fallback = None
class Bag:
    size: int
    async def add(self):
        local = 1
        def inner(): pass
""",
        """constant LOW, variable high, type Pair, variable fallback, class Bag, variable Bag.size,
        method Bag.add, function Bag.add.inner""",
    ),
    "javascript": _ECMASCRIPT,
    "typescript": _TYPESCRIPT,
    "tsx": _TYPESCRIPT,
    "go": (
        """\
package bag
const low, high = 1, 2
var (
    first, second int
    _ Store = (*Bag)(nil)
)
type Store interface{ Get() int }
type Bag[T any] struct{}
func (b *Bag[T]) Add() { var local int }
func New() {}
""",
        """constant low, constant high, variable first, variable second, type Store,
        method Store.Get, type Bag, method Bag.Add, function New""",
    ),
    "rust": (
        """\
pub static mut COUNT: u8 = 0;
enum Mode { On, Off(u8) }
trait Store { type Key; fn get(&self); }
impl<'a, S> Store
    for &'a mut Bag<S> { fn get(&self) { const LOCAL: u8 = 1; } }
macro_rules! bag { () => {} }
mod tests { async fn adds() {} }
""",
        """constant COUNT, type Mode, variable Mode.On, variable Mode.Off, type Store,
        type Store.Key, method Store.get, impl Bag, method Bag.get, function bag, module tests,
        function tests.adds""",
    ),
    "java": (
        """\
class Bag {
  int low = 1, high;
  Bag() {}
  importer.Job job() {
    return new Job() { void run() {} };
  }
  enum Mode { ON }
  record Pair(int a) {}
  interface Store { int LIMIT = 1; }
}
""",
        """class Bag, variable Bag.low, variable Bag.high, method Bag.Bag, method Bag.job,
        function Bag.job.run, class Bag.Mode, constant Bag.Mode.ON, class Bag.Pair, type Bag.Store,
        constant Bag.Store.LIMIT""",
    ),
    "kotlin": (
        """\
fun <T> List<T>?.second() = this
typealias Key = String
interface Store {
  fun get(): Int
}
class Bag {
  constructor(size: Int)
  companion object {
    const val LIMIT = 1
  }
  fun `adds 1.5 kilos`() {}
}
""",
        """method List.second, type Key, type Store, method Store.get, class Bag,
        method Bag.constructor, constant Bag.LIMIT, method Bag.adds 1.5 kilos""",
    ),
    "swift": (
        """\
enum Mode { case on, off(Int) }
protocol Store {
  associatedtype Key
  var size: Int { get }
}
extension Bag: Store {
  init() {}
  subscript(key: Key) -> Int { 1 }
  static func == (a: Bag, b: Bag) -> Bool { true }
}
""",
        """class Mode, constant Mode.on, constant Mode.off, type Store, type Store.Key,
        variable Store.size, impl Bag, method Bag.init, method Bag.subscript, method Bag.==""",
    ),
    "ruby": (
        """\
module Shop
  class Goods::Bag
    LIMIT = 1
    attr_accessor :size, :owner
    private def empty? = true
    def self.build; end
    alias blank? empty?
    define_method(:clear) { 1 }
  end
end
it "adds" do end
""",
        """module Shop, class Shop.Goods.Bag, constant Shop.Goods.Bag.LIMIT,
        variable Shop.Goods.Bag.size, variable Shop.Goods.Bag.owner, method Shop.Goods.Bag.empty?,
        method Shop.Goods.Bag.build, method Shop.Goods.Bag.blank?, method Shop.Goods.Bag.clear,
        test adds""",
    ),
    "c": (
        """\
#define GUARD_H
#define LIMIT 1
#define TWICE(a) (2 * (a))
int prototype(void);
extern int elsewhere;
static char *names[2];
typedef struct bag { int size; } bag;
typedef void (*callback)(int);
enum mode { ON };
#ifdef _WIN32
static char *home(void) { int local; }
#else
static char *home(void) { return 0; }
#endif
""",
        """constant LIMIT, function TWICE, variable names, type bag, type callback, type mode,
        constant mode.ON, function home, function home""",
    ),
    "cpp": (
        """\
namespace shop {
class SHOP_EXPORT Bag : public Base {
  void Declared();
  virtual Item* Next() = 0;
  void Add() EXCLUSIVE_LOCKS_REQUIRED(mutex_) {}
  int size_ GUARDED_BY(mutex_) = 0;
};
template <class T> T& Box<T>::operator[](int i) {}
Bag::operator bool() const {}
Bag::~Bag() {}
bool operator == (Bag a, Bag b) {}
template <class T> concept Sized = true;
}
TEST_F(BagTest, Adds) {}
""",
        """class Bag, method Bag.Next, method Bag.Add, variable Bag.size_, method Box.operator[],
        method Bag.operator bool, method Bag.~Bag, function operator==, type Sized,
        test BagTest.Adds""",
    ),
    "csharp": (
        """\
namespace Shop;
class Bag {
  int low = 1, high;
  public int Size => 1;
  public event Handler Changed;
  public int this[int i] { get => 1; }
  public static implicit operator int(Bag bag) => 1;
  enum Mode { On }
}
""",
        """class Bag, variable Bag.low, variable Bag.high, variable Bag.Size, variable Bag.Changed,
        method Bag.this, method Bag.operator, type Bag.Mode, constant Bag.Mode.On""",
    ),
    "php": (
        """\
<?php
enum Mode { case On; }
trait Sized { const LOW = 1, HIGH = 2; private $size; function size() {} }
interface Store {}
function load() {}
""",
        """class Mode, constant Mode.On, class Sized, constant Sized.LOW, constant Sized.HIGH,
        variable Sized.size, method Sized.size, type Store, function load""",
    ),
    "bash": (
        "export LIMIT=1\nname=a\nfunction bag-add { local size=1; }\nclear() ( count=0 )\n",
        "constant LIMIT, variable name, function bag-add, function clear",
    ),
    "sql": (
        """\
-- create procedure commented_out()
CREATE TABLE IF NOT EXISTS "shop"."bags" (size int);
CREATE FUNCTION size_of(id int) RETURNS int AS $$ BEGIN RETURN 1; END; $$ LANGUAGE plpgsql;
CREATE TRIGGER touched BEFORE UPDATE ON bags FOR EACH ROW EXECUTE FUNCTION touch();
CREATE INDEX by_size ON bags (size);
CREATE OR REPLACE PROCEDURE refill IS n NUMBER; BEGIN IF n > 0 THEN n := 1; END IF; END refill;
CREATE VIEW big AS SELECT size FROM bags;
CREATE PROC [dbo].[empty] AS DELETE FROM bags; SELECT 1;
GO
""",
        """table shop.bags, function size_of, function touched, table by_size, function refill,
        table big, function dbo.empty""",
    ),
    "css": (
        "@media print { nav>a[rel~='up'] { top: 0 } }\n@keyframes spin { to { top: 0 } }\n",
        'rule nav > a[rel~="up"], rule spin',
    ),
    "html": (
        '<main id="page"><p class="plain"></p><input id=query /></main>\n',
        "element page, element query",
    ),
}
