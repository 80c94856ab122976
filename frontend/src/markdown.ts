// Markdown would change some of what a model writes: 150*45*2 would lose its stars, and read 150452.

import type { Nodes, Parent, Root, RootContent } from "mdast";

const CODE_OR_TEX =
  /(```[\s\S]*?(?:```|$)|`[^`\n]*`|\$\$[^$]*\$\$)|\\\((.{1,500}?)\\\)|\\\[([\s\S]{1,2000}?)\\\]|\$(?=\S)([^$\n]{0,200}\\[a-z]{2}[^$\n]{0,200})(?<=\S)\$/g;

/** TeX between \( \), \[ \] or single dollars, in the double dollars that remark-math reads. */
export const withDollars = (text: string) =>
  text.replace(CODE_OR_TEX, (_all, kept, ...tex) => kept ?? `$$${tex.find(Boolean).trim()}$$`);

/** A remark plugin: puts back the marks that were part of a sum, a name or a number. */
export function keepLiterals() {
  return (tree: Root, file: { value: unknown }) => {
    const source = String(file.value);
    const span = (node: Nodes) => [
      node.position?.start.offset ?? 0,
      node.position?.end.offset ?? 0,
    ];
    const written = (node: Nodes) => source.slice(...span(node));
    const text = (value: string) => ({ type: "text" as const, value });
    const paragraph = (value: string) => ({ type: "paragraph" as const, children: [text(value)] });

    function isLiteral(node: Nodes): boolean {
      const [from = 0, to = 0] = span(node);
      const [before, after] = [source.slice(Math.max(from - 1, 0), from), source.slice(to, to + 1)];
      if (source[from] === "_") return !/\s/.test(written(node)) || written(node).startsWith("__");
      // Korean joins words to bold text, and ** is no operator between Korean words.
      const operand = node.type === "strong" ? /[\w)\]]/ : /[\p{L}\p{N})\]]/u;
      return operand.test(before) || /[\w([]/.test(after);
    }

    function mend(node: RootContent): RootContent[] {
      if ("children" in node) visit(node);
      if ((node.type === "emphasis" || node.type === "strong") && isLiteral(node)) {
        const mark = text(written(node).slice(0, node.type === "strong" ? 2 : 1));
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
      parent.children = parent.children.flatMap(mend);
    }
    visit(tree);
  };
}
