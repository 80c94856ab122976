import { useEffect, useState } from "react";

const MS_PER_CHARACTER = 18;
const MAX_LAG_MS = 800; // leaves time to draw within the second

/** Reveals text at an even pace, and faster whenever any of it would be shown late. */
export class Typewriter {
  private text = "";
  private shown = 0;
  private time = 0;
  private due: { length: number; by: number }[] = [];

  /** The text may also be corrected: typing then goes on from the first difference. */
  write(text: string, now: number) {
    if (text === this.text) return;
    this.read(now);
    let shared = 0;
    while (shared < text.length && text[shared] === this.text[shared]) shared++;
    this.shown = Math.min(this.shown, shared);
    this.due = this.due.map(({ length, by }) => ({ length: Math.min(length, shared), by }));
    this.due.push({ length: text.length, by: now + MAX_LAG_MS });
    this.text = text;
  }

  read(now: number): string {
    const elapsed = Math.max(now - this.time, 0);
    let advance = elapsed / MS_PER_CHARACTER;
    for (const { length, by } of this.due) {
      const share = by <= now ? 1 : elapsed / (by - this.time);
      advance = Math.max(advance, (length - this.shown) * share);
    }
    this.shown = Math.min(this.shown + advance, this.text.length);
    this.due = this.due.filter(({ length }) => length > this.shown);
    this.time = now;
    return this.text.slice(0, Math.round(this.shown)).replace(/[\ud800-\udbff]$/, "");
  }

  get done() {
    return this.shown >= this.text.length;
  }
}

export function useTypewriter(text: string, live: boolean): string {
  // An answer goes on typing after its run has ended, and a stored one never starts.
  const [writer, setWriter] = useState<Typewriter>();
  if (live && !writer && !matchMedia("(prefers-reduced-motion: reduce)").matches) {
    setWriter(new Typewriter());
  }
  const [shown, setShown] = useState("");
  useEffect(() => {
    if (!writer) return;
    writer.write(text, performance.now());
    let frame = 0;
    const draw = () => {
      setShown(writer.read(performance.now()));
      if (!writer.done) frame = requestAnimationFrame(draw);
    };
    draw();
    return () => cancelAnimationFrame(frame);
  }, [text, writer]);
  return writer ? shown : text;
}
