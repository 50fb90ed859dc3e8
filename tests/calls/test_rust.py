def test_modules_use_and_workspace_crates(check):
    check(
        {
            "Cargo.toml": '[workspace]\nmembers = ["my-core", "app"]\n',
            "my-core/Cargo.toml": '[package]\nname = "my-core"\n',
            "my-core/src/lib.rs": "mod parse;\npub mod net;\npub use parse::parse;\nfn root() {}\n",
            "my-core/src/parse.rs": "pub fn parse() { crate::root() } // => root\n",
            "my-core/src/net/mod.rs": "pub mod tcp;\npub fn dial() {}\n",
            "my-core/src/net/tcp.rs": """
                pub fn open() {
                    super::dial(); // => dial
                    super::super::root(); // => root
                }
                #[cfg(test)]
                mod tests {
                    use super::*;
                    #[test]
                    fn opens() { open() } // => open
                }
                """,
            "app/Cargo.toml": '[package]\nname = "app"\n',
            "app/src/main.rs": """
                use my_core::{net::{self, tcp::open as connect}, parse};
                use std::fs;

                fn main() {
                    parse(); // => parse
                    net::dial(); // => dial
                    connect(); // => open
                    fs::open(); // => none
                    serde::parse(); // => none
                }
                """,
        }
    )


def test_impls_traits_and_wrappers(check):
    check(
        {
            "src/lib.rs": """
                mod more;
                pub trait Draw { fn draw(&self); fn twice(&self) {} }
                pub struct Dot { size: u8, next: Option<Box<Dot>> }
                pub struct Line(Vec<Dot>);
                enum Shape { One(Dot), Two { line: Line } }

                impl Draw for Dot { fn draw(&self) {} }
                impl Line { fn draw(&self) {} }

                fn run<D: Draw + Clone>(any: D, shape: Shape) -> Result<(), ()> {
                    any.draw(); // => Draw.draw ?Dot.draw
                    let dot = Dot::new()?; // => Dot.new
                    dot.twice(); // => Draw.twice
                    dot.size(); // => Dot.size
                    dot.next.as_ref().unwrap().draw(); // => Dot.draw
                    if let Some(next) = &dot.next { next.draw() } // => Dot.draw
                    match shape {
                        Shape::One(dot) => dot.draw(), // => Dot.draw
                        Shape::Two { line } => {
                            line.0.iter().for_each(|each| each.draw()); // => Dot.draw
                            let dot = line;
                            dot.draw() // => Line.draw
                        }
                    }
                }
                """,
            "src/more.rs": """
                use crate::Dot;
                impl Dot {
                    pub fn new() -> Result<Self, ()> { Self::new() } // => Dot.new
                    pub fn size(&self) {}
                }
                """,
        }
    )


def test_calls_inside_macros(check):
    check(
        {
            "src/lib.rs": """
                struct A;
                impl A { fn len(&self) -> u8 { 0 } }
                fn make() -> A { A }
                macro_rules! twice {
                    ($x:expr) => { make() }; // => ?make
                }
                fn main() {
                    assert_eq!(
                        make().len(), // => make A.len
                        format!("{}", make().len()).len(), // => make A.len
                    );
                    twice!(1); // => twice
                    odd!(a => make() ; ;; =>); // => ?make
                }
                """
        }
    )


def test_a_trait_for_a_library_type_stays_possible(check):
    check(
        {
            "src/lib.rs": """
                trait Shout { fn shout(&self); }
                impl Shout for str { fn shout(&self) {} }
                struct Own;
                impl Own { fn trim(&self) {} }
                fn main(text: &str) {
                    text.shout(); // => ?Shout.shout ?str.shout
                    text.trim(); // => none
                }
                """
        }
    )


def test_a_trait_for_any_type_is_no_base_of_the_type_in_its_bound(check):
    links = check(
        {
            "src/lib.rs": """
                mod kind;
                pub struct Error;
                impl Error { fn cause(&self) {} }
                fn main(error: Error) {
                    error.cause(); // => Error.cause
                }
                """,
            "src/kind.rs": """
                use crate::Error;
                pub trait Kind: Sized {}
                impl<E> Kind for E where E: Into<Error> {}
                """,
        }
    )
    (error,) = [node for node in links.named("Error") if node.kind == "type"]
    assert links.bases(error) == []


def test_items_inside_macro_blocks(check):
    check(
        {
            "Cargo.toml": '[package]\nname = "app"\n',
            "src/lib.rs": """
                macro_rules! cfg_rt { ($($item:item)*) => { $($item)* } }
                cfg_rt! { // => cfg_rt
                    mod task;
                    pub use task::spawn;
                }
                pin_project! { struct Timer { queue: task::Queue } }
                fn run(timer: Timer) {
                    crate::spawn(); // => spawn
                    timer.queue.push(); // => Queue.push
                }
                """,
            "src/task.rs": """
                pub struct Queue;
                impl Queue {
                    cfg_rt! { pub fn push(&self) { spawn() } } // => cfg_rt spawn
                }
                cfg_rt! { pub fn spawn() {} }
                """,
            "src/other.rs": "pub fn spawn() {}\nimpl Stack { fn push(&self) {} }\n",
        }
    )
