"""Calls from the scripts and templates of components and pages."""

MONEY = {
    "package.json": "{}",
    "src/lib/money.ts": "export function euros() {}\nexport function format() {}\n",
    "src/lib/old.ts": "export function euros() {}\n",
}


def test_vue_with_script_setup(check):
    check(
        {
            **MONEY,
            "src/PriceTag.vue": "<template><b>1</b></template>\n",
            "src/Button.vue": "<template><b>2</b></template>\n",
            "src/components/base/Card.vue": "<template><b>3</b></template>\n",
            "src/Cart.vue": """
                <i18n>{"a": "<PriceTag> {{ euros() }}"}</i18n> // => none
                <template>
                  <PriceTag :cents="euros(1) > 2" /> // => src/PriceTag.vue: src/lib/money.ts:euros
                  <price-tag></price-tag> // => src/PriceTag.vue:
                  <button @click.stop="save">euros()</button> // => save
                  <Button v-on:click="on = 1; save()" /> // => src/Button.vue: src/Cart.vue:save
                  <BaseCard /> // => ?src/components/base/Card.vue:
                  <p v-for="(format, at) in save()"> // => save
                    <p>{{ at }}</p>
                    {{ format() }} // => ?format
                  </p>
                  {{ format(1 < 2) }} // => format
                  <!-- {{ save() }} --> <i v-pre>{{ save() }}</i> // => none
                  <i :sort="format" title="save()" /> // => &format
                  <i @click="() => {
                    save() // => save
                  }" />
                </template>
                <script lang="ts">const first = 1</script>
                <script setup lang="ts" generic="T extends A<B>">
                import { euros, format } from "@/lib/money"
                import Button from "./Button"
                import PriceTag from "./PriceTag.vue"
                function save() { euros(<number>first) } // => src/lib/money.ts:euros
                </script>
                """,
        }
    )


def test_vue_with_options(check):
    check(
        {
            **MONEY,
            "src/routes.js": "const routes = [{ page: () => import('@/Row') }] // => &src/Row.vue:",
            "src/Row.vue": "<script>export default { methods: { save() {} } }</script>\n",
            "src/Cart.vue": """
                <template>
                  <cart-row @drop="save" /> // => src/Row.vue: src/Cart.vue:save
                  <b v-if="total > 1">{{ reset() }}</b> // => total setup.reset
                </template>
                <script>
                import Row from "./Row.vue"
                export default defineComponent({
                  components: { CartRow: Row },
                  setup() { function reset() {} return { reset } },
                  mounted() { this.save() }, // => src/Cart.vue:save
                  methods: { save() { return this.total } }, // => total
                  computed: { total() { return 1 } },
                })
                </script>
                """,
        }
    )


def test_svelte(check):
    check(
        {
            **MONEY,
            "src/lib/Row.svelte": "{a}<script module>export function shared() {}</script>\n",
            "src/routes/+page.svelte": """
                <script lang="ts">
                  import { euros, format } from "$lib/money"
                  import Row, { shared } from "$lib/Row.svelte"
                  function save() { shared() } // => shared
                </script>
                <Row {...euros()} /> // => src/lib/Row.svelte: src/lib/money.ts:euros
                <a title="It's {format("}")}">don't</a> // => format
                <a on:click|once={save}>a</a> // => save
                <a onclick={save} use:shared>a</a> // => save shared
                {#each euros() as { format }, at (save(at))} // => euros save
                  {format()} // => ?format
                {:else}
                  {@const sum = euros(`${"}"}`)} // => euros
                {/each}
                {#if a < 1}{:else if format(/}/)}{/if} // => format
                {#await save() then euros}{/await}{@html euros()} // => save euros
                {#snippet line(save)}{/snippet}{@render save()} // => save
                <style>a { b: save() }</style> // => none
                """,
        }
    )


def test_astro(check):
    check(
        {
            **MONEY,
            "src/Row.astro": "<li><slot /></li>\n",
            "src/Chart.tsx": "export default function Chart() { return <b /> }\n",
            "src/index.astro": """
                ---
                import Chart from "./Chart"
                import Row from "./Row.astro"
                import { euros, format } from "./lib/money"
                const total = euros() // => src/lib/money.ts:euros
                ---
                <Chart client:load title=`${format()}` /> // => Chart format
                {euros().map((format) => ( // => euros
                  <Row>it's {format()}<br></Row> // => src/Row.astro: ?src/lib/money.ts:format
                ), euros())} // => euros
                {total <format() ? <><Row /></> : 1} // => src/Row.astro: src/lib/money.ts:format
                <script>
                  function start() {}
                  start() // => start
                </script>
                """,
        }
    )


def test_scripts_and_handlers_of_a_page(check):
    check(
        {
            **MONEY,
            "site.js": "function track() {}\n",
            "index.html": """
                <body id="page" onload="start(); return false"> // => start
                <a href="#" ONCLICK="track()">start()</a> // => ?track
                <script type="application/json">{"a": start()}</script> // => none
                <!-- <script>start()</script> --> // => none
                <script type="module">
                  import { euros } from "./src/lib/money.js"
                  const user = {{ user|tojson }};
                  function start() { euros() } // => src/lib/money.ts:euros
                </script>
                </body>
                """,
        }
    )
