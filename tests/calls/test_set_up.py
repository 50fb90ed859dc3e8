"""`impact` reaches the tests that use code only through their set-up."""

import textwrap

import pytest

from callgraph.explorer import Explorer
from gitmem.graph.targets import in_tests, is_test_case

# For each way: the files, in which `seed` is defined, and the tests that reach it.
WAYS = {
    "setUp, in a class and its subclasses": (
        {
            "tests/base.py": """
                from app import seed
                class Base:
                    def setUp(self): seed()
                """,
            "tests/test_a.py": """
                from tests.base import Base
                class TestA(Base):
                    def test_yes(self): ...
                class TestB:
                    def test_no(self): ...
                """,
            "app.py": "def seed(): ...",
        },
        ["TestA.test_yes"],
    ),
    "a fixture that is used automatically": (
        {
            "tests/db/conftest.py": """
                import pytest
                from app import seed
                @pytest.fixture(autouse=True)
                def rows(): seed()
                """,
            "tests/db/deep/test_a.py": "def test_yes(): ...",
            "tests/db2/test_b.py": "def test_no(): ...",
            "app.py": "def seed(): ...",
        },
        ["test_yes"],
    ),
    "a fixture that a class or a module asks for": (
        {
            "conftest.py": """
                import pytest
                from app import seed
                @pytest.fixture
                def rows(): seed()
                """,
            "test_a.py": """
                import pytest
                @pytest.mark.usefixtures("rows")
                class TestA:
                    def test_yes(self): ...
                def test_no(): ...
                """,
            "test_b.py": """
                import pytest
                pytestmark = pytest.mark.usefixtures("rows")
                def test_too(): ...
                """,
            "app.py": "def seed(): ...",
        },
        ["TestA.test_yes", "test_too"],
    ),
    "beforeEach": (
        {
            "app.js": "export function seed() {}",
            "a.test.js": """
                import { seed } from "./app";
                describe("a", () => { beforeEach(() => seed()); it("yes", () => {}); });
                """,
            "b.test.js": 'it("no", () => {});',
        },
        ["yes"],
    ),
    "let": (
        {
            "lib/app.rb": "class App\n  def self.seed; end\nend",
            "spec/a_spec.rb": 'describe App do\n  let(:a) { App.seed }\n  it "yes" do\n  end\nend',
        },
        ["yes"],
    ),
    "an annotation": (
        {
            "src/main/App.java": "class App { static void seed() {} }",
            "src/test/AppTest.java": """
                class AppTest {
                  @BeforeEach void prepare() { App.seed(); }
                  @Test void yes() {}
                }
                class OtherTest {
                  void prepare() { App.seed(); }
                  @Test void no() {}
                }
                """,
        },
        ["AppTest.yes"],
    ),
    "a constructor": (
        {
            "App.cs": "class App { public static void seed() {} }",
            "tests/AppTests.cs": """
                class AppTests {
                  public AppTests() { App.seed(); }
                  [Fact] public void Yes() {}
                }
                """,
        },
        ["AppTests.Yes"],
    ),
    "TestMain": (
        {
            "app/app.go": "package app\nfunc seed() {}",
            "app/main_test.go": "package app\nfunc TestMain(m *testing.M) { seed() }",
            "app/a_test.go": "package app\nfunc TestYes(t *testing.T) {}",
            "other/a_test.go": "package other\nfunc TestNo(t *testing.T) {}",
        },
        ["TestMain", "TestYes"],
    ),
}


@pytest.mark.parametrize("way", WAYS)
def test_set_up_leads_to_its_tests_and_no_others(sources, way):
    files, expected = WAYS[way]
    sources.update({path: f"{textwrap.dedent(text)}\n".encode() for path, text in files.items()})
    links = sources.links()
    graph = Explorer(links, in_tests, is_test_case).reaching(links.named("seed"))
    assert sorted(node.qualified for node in graph if is_test_case(node)) == expected
