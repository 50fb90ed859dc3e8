def test_imports_and_re_exports(check):
    check(
        {
            "src/math.ts": """
                export function add() {}
                export const sub = () => {}
                function hidden() {}
                export { hidden as shown }
                export default function mul() {}
                """,
            "src/index.ts": """
                export * from './math.js'
                export * as math from './math'
                export { default as times } from './math'
                """,
            "src/other.ts": "export function add() {}\n",
            "test/use.ts": """
                import mul, { add as plus } from '../src/math'
                import * as all from '../src'
                import { sub, shown, times, math } from '../src/index'
                import { add } from 'lodash'

                plus()  // => src/math.ts:add
                all.add()  // => src/math.ts:add
                math.sub()  // => sub
                sub(); shown()  // => sub hidden
                mul(); times()  // => mul
                add()  // => none
                async function later() {
                  const { add } = await import('../src/other')
                  add()  // => src/other.ts:add
                }
                """,
        }
    )


def test_tsconfig_paths_and_workspace_packages(check):
    check(
        {
            "tsconfig.base.json": """
                {
                  // comments and trailing commas are allowed here
                  "compilerOptions": {"baseUrl": ".", "paths": {"@app/*": ["web/src/*"],},},
                }
                """,
            "web/tsconfig.json": '{"extends": "../tsconfig.base"}',
            "web/src/util/index.ts": "export function slug() {}\n",
            "packages/core/package.json": '{"name": "@acme/core", "main": "dist/index.js"}',
            "packages/core/src/index.ts": "export function boot() {}\n",
            "broken/package.json": "{not json",
            "web/src/main.ts": """
                import { slug } from '@app/util'
                import { boot } from '@acme/core'
                import { boot as guessed } from '~/somewhere'
                slug()  // => slug
                boot()  // => boot
                guessed()  // => ?boot
                """,
        }
    )


def test_commonjs_and_prototypes(check):
    check(
        {
            "lib/route.js": """
                module.exports = Route
                function Route() { this.reset() }  // => Route.reset
                Route.prototype.reset = function () {}
                """,
            "lib/util.js": """
                exports.flatten = function () {}
                exports.twice = function () { exports.flatten() }  // => flatten
                """,
            "lib/many.js": "function one() {}\nmodule.exports = { one, two() {} }\n",
            "app.js": """
                const Route = require('./lib/route')
                const util = require('./lib/util')
                const { one, two } = require('./lib/many')
                const fs = require('fs')

                new Route().reset()  // => Route Route.reset
                util.flatten.call(null)  // => flatten
                one(); two()  // => one two
                fs.flatten()  // => none
                """,
        }
    )


def test_classes_interfaces_and_generics(check):
    links = check(
        {
            "m.ts": """
                interface Store { save(): void }
                class Disk implements Store { save() {} }
                class Note { save() {} }
                class Box<T> { constructor(readonly held: T) {} take(): T { return this.held } }
                type Maybe<T> = T | null

                class Base { constructor() {} step(): this { return this } }
                class App extends Base {
                  #note = new Note()
                  constructor(private store: Store, box: Box<Note>) {
                    super()  // => Base.constructor
                    box.take().save()  // => Box.take Note.save
                  }
                  get note(): Maybe<Note> { return this.#note }
                  async load(): Promise<Note[]> { return [] }
                  async run(names: Map<string, Note>, anything) {
                    this.store.save()  // => Store.save ?Disk.save ?Note.save
                    this.step().note?.save()  // => Base.step Note.save
                    for (const each of await this.load()) each.save()  // => App.load Note.save
                    names.get('a')!.save()  // => Note.save
                    anything.save()  // => ?Disk.save ?Note.save ?Store.save
                    if (anything instanceof Note) anything.save()  // => Note.save
                    anything instanceof Note ? anything.save() : 0  // => Note.save
                    new Set().add(1)  // => none
                  }
                }
                """
        }
    )
    (save,) = [node for node in links.named("save") if node.qualified == "Disk.save"]
    assert [(kind, each.qualified) for kind, each in links.bases(save)] == [
        ("implements", "Store.save")
    ]


def test_a_callback_takes_its_types_from_where_it_is_passed(check):
    check(
        {
            "m.ts": """
                class Context { text() {} }
                class Page { text() {} }
                type Handler<R = any> = (c: Context) => R
                interface Route {
                  (handler: Handler): void
                  (path: string, ...handlers: Handler[]): void
                }
                class App { get!: Route }

                new App().get('/', (c) => c.text())  // => App App.get Context.text
                const typed: Handler = (c) => c.text()  // => Context.text
                function make(): Handler { return (c) => c.text() }  // => Context.text
                function each(pages: Page[]) { pages.forEach((p) => p.text()) }  // => Page.text
                """
        }
    )


def test_blocks_hoisting_and_closures(check):
    check(
        {
            "m.test.jsx": """
                class Client { send() {} }
                class Other { send() {} }
                function Button() {}
                function helper() {}

                describe('outer', () => {
                  let client
                  beforeEach(() => { client = new Client() })
                  it('sends', () => {
                    client.send()  // => Client.send
                    helper()  // => sends.helper
                    function helper() {}
                  })
                  it('renders', () => {
                    { const client = new Other(); client.send() }  // => Other Other.send
                    client.send()  // => Client.send
                    return <div onClick={helper}><Button /></div>  // => Button &helper
                  })
                })
                """
        }
    )


def test_an_alias_may_unfold_without_end_or_once_for_each_call(check):
    check(
        {
            "m.ts": """
                class Page { open() {} }
                class Other { open() {} }
                type Merged<T> = Page & Merged<T[]>
                type Query<T> = { where<K>(key: K): Query<T>, first(): T }

                function run(merged: Merged<string>, query: Query<Page>) {
                  merged.open()  // => Page.open
                  const long = query.where(1).where(2).where(3).where(4).where(5).where(6).where(7)
                  long.first().open()  // => Page.open
                }
                """
        }
    )
