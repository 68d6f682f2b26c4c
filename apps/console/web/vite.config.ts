import { defineConfig } from "vite";

export default defineConfig({
  build: {
    outDir: "../../../dist/console",
    emptyOutDir: true,
    license: { fileName: "licenses.md" },
    reportCompressedSize: false,
  },
});
