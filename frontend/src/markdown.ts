// Markdown would change some of what a model writes: 150*45*2 would lose its stars, and read 150452.

import type { Nodes, Parent, Root, RootContent } from "mdast";

const CODE_OR_TEX =
  /(```[\s\S]*?(?:```|$)|`[^`\n]*`|\$\$[^$]*\$\$)|\\\((.{1,500}?)\\\)|\\\[([\s\S]{1,2000}?)\\\]|\$(?=\S)([^$\n]{0,200}\\[a-z]{2}[^$\n]{0,200})(?<=\S)\$/g;

/** TeX between \( \), \[ \] or single dollars, in the double dollars that remark-math reads. */
export const withDollars = (text: string) =>
  text.replace(CODE_OR_TEX, (_all, kept, ...tex) => kept ?? `$$${tex.find(Boolean).trim()}$$`);

// Emphasis opens only at the start of a word, perhaps after a bracket, a quote or other emphasis.
const WORD_START = /(?<=(?:^|[\s—])[(["'“‘*_~]{0,9})/y;
// It closes only where no operand follows. A Korean particle may follow: **47**개.
const OPERAND = /[\w([{\p{Sc}]/u;
// These languages also join bold text to what comes before it.
const JOINS = /[\p{sc=Hangul}\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}，。、：]/u;

/** A remark plugin: keeps the marks that are part of a sum, a name, a path or a number. */
export function keepLiterals(this: { data(): object }) {
  // With these rules of Markdown on, C:\dir\_a would lose a backslash, and &lt; would become <.
  const off = { disable: { null: ["characterEscape", "hardBreakEscape", "characterReference"] } };
  const settings: { micromarkExtensions?: object[] } = this.data();
  settings.micromarkExtensions = [...(settings.micromarkExtensions ?? []), off];

  return (tree: Root, file: { value: unknown }) => {
    const source = String(file.value);
    const span = (node: Nodes) => [
      node.position?.start.offset ?? 0,
      node.position?.end.offset ?? 0,
    ];
    const written = (node: Nodes) => source.slice(...span(node));
    const text = (value: string) => ({ type: "text" as const, value });
    const paragraph = (value: string) => ({ type: "paragraph" as const, children: [text(value)] });

    function isLiteral(node: Nodes, startsBlock: boolean): boolean {
      const [from = 0, to = 0] = span(node);
      if (/^(__|_\S*$)/.test(written(node))) return true; // __init__ and _private_
      WORD_START.lastIndex = from;
      const joined = node.type === "strong" && JOINS.test(source.charAt(from - 1));
      return !(startsBlock || joined || WORD_START.test(source)) || OPERAND.test(source.charAt(to));
    }

    function mend(node: RootContent, startsBlock: boolean): RootContent[] {
      if ("children" in node) visit(node);
      const marked = node.type === "emphasis" || node.type === "strong" || node.type === "delete";
      if (marked && isLiteral(node, startsBlock)) {
        const mark = text(written(node).slice(0, node.type === "emphasis" ? 1 : 2));
        return [mark, ...node.children, mark];
      }
      if (node.type === "definition") return [paragraph(written(node))]; // or it would vanish
      if (node.type === "list" && node.ordered) {
        // A browser numbers the items by itself, and clips a long number.
        const numbers = node.children.map((item) => Number.parseInt(written(item), 10));
        const counted = numbers.every((n, i) => n < 100 && n === (numbers[0] ?? 0) + i);
        const empty = node.children.some((item) => item.children.length === 0);
        if (empty || !counted) {
          return node.children.flatMap((item): RootContent[] => {
            const mark = /^\d+[.)]/.exec(written(item))?.[0] ?? "";
            const [first, ...rest] = item.children;
            return first?.type === "paragraph"
              ? [{ ...first, children: [text(`${mark} `), ...first.children] }, ...rest]
              : [paragraph(mark), ...item.children];
          });
        }
      }
      return [node];
    }

    function visit(parent: Parent) {
      const block = parent.type === "paragraph" || parent.type === "tableCell";
      parent.children = parent.children.flatMap((node, i) => mend(node, block && i === 0));
    }
    visit(tree);
  };
}
