import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { queryClient } from "./api.ts";
import { App } from "./app.tsx";
import { ignoreSecondClick, noteTyping } from "./ui/keys.ts";
import "./ui/base.css";
import "./ui/layout.css";

addEventListener("keydown", noteTyping);
addEventListener("click", ignoreSecondClick, { capture: true });

const root = document.getElementById("root");
if (root) {
  createRoot(root).render(
    <StrictMode>
      <QueryClientProvider client={queryClient}>
        <App />
      </QueryClientProvider>
    </StrictMode>,
  );
}
