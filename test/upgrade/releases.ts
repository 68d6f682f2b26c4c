/** What each released format version left behind. No line here is ever changed. */
export const RELEASES = [
  {
    format: 1,
    commit: "28180226292d7c02c0aaf55eb64925a789b64ed8",
    dump: "0.1.0.sql",
    dumpSha256: "81b8894807883aa1fba988237c1d0f6b74692201dabde8774353d2d7a8800928",
  },
];
