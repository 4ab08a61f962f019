/** Asserts a command's exit code and that its output matches, showing the output when either is wrong. */
export function expectRun(t, result, code, ...patterns) {
  const output = result.stdout + result.stderr;
  t.equal(result.code, code, `exits with ${code}`, { output });
  for (const pattern of patterns) t.match(output, pattern, `says ${pattern}`);
  return result;
}
