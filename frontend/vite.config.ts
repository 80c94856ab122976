import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  // The Host header stays the page's own, so the server's same-origin check passes.
  server: { proxy: { "/api": { target: "http://127.0.0.1:8765", changeOrigin: false } } },
  build: {
    outDir: "../agentsteps/live_view/static",
    emptyOutDir: true,
    license: { fileName: "licenses.md" },
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 1200, // it is served from this computer
    // The build is committed, so its file names stay the same.
    rolldownOptions: { output: { entryFileNames: "page.js", assetFileNames: "page[extname]" } },
  },
});
