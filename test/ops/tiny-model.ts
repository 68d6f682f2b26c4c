const [WIDTH, HIDDEN, HEADS] = [64, 128, 4];
const TYPES = { u32: 4, i32: 5, f32: 6, text: 8, array: 9 };
const ALIGNMENT = 32;

const WRITERS = {
  u32: (value) => Buffer.from(Uint32Array.of(value).buffer),
  i32: (value) => Buffer.from(Int32Array.of(value).buffer),
  f32: (value) => Buffer.from(Float32Array.of(value).buffer),
  u64: (value) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer),
  text: (value) => Buffer.concat([WRITERS.u64(Buffer.byteLength(value)), Buffer.from(value)]),
};
const { u32, u64, text } = WRITERS;

const setting = (key, type, value) =>
  Array.isArray(value)
    ? [text(key), u32(TYPES.array), u32(TYPES[type]), u64(value.length), ...value.map(WRITERS[type])]
    : [text(key), u32(TYPES[type]), WRITERS[type](value)];

/** A GGUF file of the llama architecture, with one layer, a token for each byte, and seeded random weights. */
export function tinyModel() {
  const bytes = Array.from(
    { length: 256 },
    (_, byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`,
  );
  const tokens = ["<unk>", "<s>", "</s>", ...bytes, "▁"];
  const settings = [
    setting("general.architecture", "text", "llama"),
    setting("llama.context_length", "u32", 8192),
    setting("llama.embedding_length", "u32", WIDTH),
    setting("llama.block_count", "u32", 1),
    setting("llama.feed_forward_length", "u32", HIDDEN),
    setting("llama.attention.head_count", "u32", HEADS),
    setting("llama.attention.layer_norm_rms_epsilon", "f32", 1e-5),
    setting("tokenizer.ggml.model", "text", "llama"),
    setting("tokenizer.ggml.tokens", "text", tokens),
    setting(
      "tokenizer.ggml.scores",
      "f32",
      tokens.map(() => 0),
    ),
    // Unknown, two for control, the bytes, and one ordinary token.
    setting("tokenizer.ggml.token_type", "i32", [2, 3, 3, ...bytes.map(() => 6), 1]),
  ];
  const square = [WIDTH, WIDTH];
  const tensors = Object.entries({
    token_embd: [WIDTH, tokens.length],
    output_norm: [WIDTH],
    output: [WIDTH, tokens.length],
    "blk.0.attn_norm": [WIDTH],
    "blk.0.attn_q": square,
    "blk.0.attn_k": square,
    "blk.0.attn_v": square,
    "blk.0.attn_output": square,
    "blk.0.ffn_norm": [WIDTH],
    "blk.0.ffn_gate": [WIDTH, HIDDEN],
    "blk.0.ffn_up": [WIDTH, HIDDEN],
    "blk.0.ffn_down": [HIDDEN, WIDTH],
  });

  let weights = 0;
  const index = tensors.flatMap(([name, shape]) => {
    const offset = 4 * weights;
    weights += shape.reduce((count, side) => count * side);
    return [text(`${name}.weight`), u32(shape.length), ...shape.map(u64), u32(0), u64(offset)];
  });
  const head = Buffer.concat([
    Buffer.from("GGUF"),
    u32(3),
    u64(tensors.length),
    u64(settings.length),
    ...settings.flat(),
    ...index,
  ]);
  let seed = 1;
  const data = Float32Array.from({ length: weights }, () => {
    seed = (seed * 48_271) % 2_147_483_647;
    return (seed / 2_147_483_647 - 0.5) / 10;
  });
  // The server answers 500 if a model writes bytes that are not UTF-8. So one dimension is steered towards letters.
  const outputNorm = WIDTH * tokens.length;
  data[outputNorm] = 1;
  for (const [id, token] of tokens.entries()) {
    data[id * WIDTH] = 10;
    data[outputNorm + WIDTH + id * WIDTH] = /^<0x6[1-9]>$/.test(token)
      ? 2
      : /^<0x[2-7].>$/.test(token) && token !== "<0x20>"
        ? 1
        : -2;
  }
  return Buffer.concat([head, Buffer.alloc(-head.length & (ALIGNMENT - 1)), Buffer.from(data.buffer)]);
}
