import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { App } from "./components/App";
import "./styles/base.css";
import "./styles/layout.css";
import "./styles/chat.css";
import "./styles/loop.css";
import "./styles/inspector.css";

createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
