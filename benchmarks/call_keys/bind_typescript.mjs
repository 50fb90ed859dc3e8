// Binds calls with the TypeScript checker. Argument: the tsconfig file whose options apply.
// All tracked scripts form one program. `typescript` and the libraries' typings are looked up from
// the checkout, so a node_modules folder above it serves.
import { execFileSync } from 'node:child_process'
import { createRequire } from 'node:module'
import path from 'node:path'

const ts = createRequire(path.resolve('package.json'))('typescript')
const tracked = execFileSync('git', ['ls-files', '-z'], { encoding: 'utf8' })
  .split('\0')
  .filter((file) => /\.[cm]?[jt]sx?$/.test(file))
const { options } = ts.getParsedCommandLineOfConfigFile(
  path.resolve(process.argv[2] ?? 'tsconfig.json'),
  { allowJs: true, noEmit: true },
  {
    ...ts.sys,
    onUnRecoverableConfigFileDiagnostic(problem) {
      throw new Error(ts.flattenDiagnosticMessageText(problem.messageText, '\n'))
    },
  },
)
const program = ts.createProgram(tracked.map((file) => path.resolve(file)), options)
const checker = program.getTypeChecker()

function place(name) {
  const file = name.getSourceFile()
  const { line } = file.getLineAndCharacterOfPosition(name.getStart())
  return [path.relative('.', file.fileName), line + 1, name.text]
}

const isWrapper = (node) =>
  ts.isParenthesizedExpression(node) ||
  ts.isAssertionExpression(node) ||
  ts.isSatisfiesExpression(node) ||
  ts.isNonNullExpression(node)
const unwrap = (node) => (isWrapper(node) ? unwrap(node.expression) : node)
const isLambda = (node) => ts.isArrowFunction(node) || ts.isFunctionExpression(node)

// As in `memo(forwardRef(() => …))`. Whether the result can be called is for the checker to say.
function isGivenFunction(node) {
  if (!ts.isCallExpression(node) || !node.arguments.length) return false
  const first = unwrap(node.arguments[0])
  return isLambda(first) || isGivenFunction(first)
}
const isCallable = (node) => checker.getTypeAtLocation(node).getCallSignatures().length > 0

const holdsWrapper = (node) =>
  ts.isVariableDeclaration(node) &&
  ts.isIdentifier(node.name) &&
  node.initializer &&
  isGivenFunction(unwrap(node.initializer)) &&
  isCallable(node.name)
// In `const f = memo(function f() {…})`, the variable is the definition.
const isWrapped = (node) =>
  holdsWrapper(ts.findAncestor(node.parent, (up) => !ts.isCallExpression(up) && !isWrapper(up)))

function kindOf(node) {
  if (node.name?.text === undefined) return undefined
  if (ts.isFunctionDeclaration(node)) return 'function'
  if (ts.isFunctionExpression(node)) return isWrapped(node) ? undefined : 'function-expression'
  if (ts.isClassLike(node)) return 'class'
  if (ts.isMethodSignature(node)) return 'interface-method'
  if (ts.isMethodDeclaration(node)) return ts.isClassLike(node.parent) ? 'method' : 'object-method'
  const value = node.initializer && unwrap(node.initializer)
  if (value && ts.isVariableDeclaration(node) && ts.isClassExpression(value)) return 'class'
  if (holdsWrapper(node)) return 'wrapped'
  if (!value || !isLambda(value)) return undefined
  if (ts.isPropertyDeclaration(node)) return 'class-property'
  if (ts.isPropertyAssignment(node)) return 'object-property'
  if (!ts.isVariableDeclaration(node)) return undefined
  return ts.findAncestor(node, ts.isFunctionLike) ? 'local-variable' : 'variable'
}

// Overloads collapse on the implementation, or on the first signature if there is none.
function implementation(node) {
  const overloads = (node.symbol?.declarations ?? []).filter(
    (other) => other.kind === node.kind && other.parent === node.parent,
  )
  return overloads.find((other) => other.body) ?? overloads[0] ?? node
}

const definitions = (nodes) => nodes.filter(kindOf).map((node) => place(implementation(node).name))

function calleeName(node) {
  let callee
  if (ts.isCallExpression(node) || ts.isNewExpression(node) || ts.isDecorator(node)) {
    callee = unwrap(node.expression)
  } else if (ts.isTaggedTemplateExpression(node)) callee = node.tag
  else if (ts.isJsxOpeningLikeElement(node)) callee = node.tagName
  else return undefined
  if (ts.isPropertyAccessExpression(callee)) return callee.name
  return ts.isIdentifier(callee) ? callee : undefined
}

// After `const { f } = module`, `f` binds to the variable, yet its type still names the function.
function reachedThroughVariable(name) {
  const type = checker.getTypeAtLocation(name).getNonNullableType()
  const nodes = (type.isUnion() ? type.types : [type]).flatMap((t) => t.symbol?.declarations ?? [])
  const holder = (node) => ts.findAncestor(node.parent, (above) => !isWrapper(above))
  return definitions([...nodes, ...nodes.filter(isLambda).map(holder)])
}

function bind(name) {
  if (ts.isJsxOpeningLikeElement(name.parent) && /^[a-z]/.test(name.text)) return { targets: [] }
  let symbol = checker.getSymbolAtLocation(name)
  if (symbol?.flags & ts.SymbolFlags.Alias) symbol = checker.getAliasedSymbol(symbol)
  const declarations = (symbol?.declarations ?? []).filter(
    (node) => !ts.isIndexSignatureDeclaration(node) && !ts.isMappedTypeNode(node),
  )
  if (!declarations.length) return { targets: null }
  const targets = definitions(declarations)
  if (!targets.length && checker.getTypeAtLocation(name).flags & ts.TypeFlags.Any) {
    return { targets: null }
  }
  return { targets, unjudged: reachedThroughVariable(name) }
}

function visit(node) {
  const [kind, name] = [kindOf(node), calleeName(node)]
  if (kind && implementation(node) === node) {
    console.log(JSON.stringify({ kind, at: place(node.name) }))
  }
  if (name) console.log(JSON.stringify({ at: place(name), ...bind(name) }))
  ts.forEachChild(node, visit)
}

for (const file of tracked) visit(program.getSourceFile(path.resolve(file)))
