const WIDTH = 30;

/** On standard error: redrawn in place on a terminal, and a line for each tenth anywhere else. */
export function progressBar(total: number): { show(done: number): void; end(): void } {
  const { stderr } = process;
  let lastTenth = -1;
  return {
    show(done) {
      const tenth = Math.floor((10 * done) / total);
      const bar = `[${"#".repeat(Math.floor((WIDTH * done) / total)).padEnd(WIDTH, ".")}] ${done}/${total}`;
      if (stderr.isTTY) stderr.write(`\r${bar}`);
      else if (tenth > lastTenth) stderr.write(`${bar}\n`);
      lastTenth = tenth;
    },
    end() {
      if (stderr.isTTY && lastTenth >= 0) stderr.write("\n");
    },
  };
}
