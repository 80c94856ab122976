import katex from "katex";
import { memo } from "react";
import Markdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import remarkMath from "remark-math";
import { keepLiterals, withDollars } from "../markdown";
import type { Source } from "../protocol";
import { useTypewriter } from "../typewriter";
import { count } from "../words";
import { Icon } from "./Icon";

function Formula({ tex }: { tex: string }) {
  function draw(element: HTMLElement | null) {
    if (!element) return;
    try {
      if (/(?<!\\)%/.test(tex)) throw new Error("TeX would drop the rest as a comment");
      katex.render(tex, element, { output: "mathml", strict: false });
    } catch {
      element.textContent = tex;
    }
  }
  return <span ref={draw} />;
}

// react-markdown already leaves HTML as text. Images stay text too: merely loading one would
// tell its host whatever a document had tricked the model into putting in the address.
const components: Components = {
  img: ({ src, alt }) => `![${alt}](${src})`,
  a: ({ href = "", children }) =>
    /^(https?:\/\/|mailto:)/i.test(href) ? (
      <a href={href} title={href} target="_blank" rel="noreferrer">
        {children}
      </a>
    ) : (
      <>
        [{children}]({href})
      </>
    ),
  code: ({ className, children }) =>
    className?.includes("language-math") ? (
      <Formula tex={String(children)} />
    ) : (
      <code>{children}</code>
    ),
};

export const Formatted = memo(({ text }: { text: string }) => (
  <Markdown
    components={components}
    remarkPlugins={[
      [remarkGfm, { singleTilde: false }], // "1~2" is a range in Korean
      [remarkMath, { singleDollarTextMath: false }], // "$5" is a price
      keepLiterals,
    ]}
    urlTransform={(url) => url} // the components above decide
  >
    {withDollars(text)}
  </Markdown>
));

export function Answer({ text, live }: { text: string; live: boolean }) {
  const shown = useTypewriter(text, live);
  return (
    <div className="answer" aria-busy={shown !== text}>
      <Formatted text={shown} />
    </div>
  );
}

export function Sources({ title, sources }: { title: string; sources: Source[] }) {
  const label = ({ source, page }: Source) => (page == null ? source : `${source}, page ${page}`);
  if (sources.length === 0) return null;
  return (
    <section className="sources" aria-label={title}>
      <h3>{title}</h3>
      {[...new Set(sources.map(label))].map((place) => {
        const passages = sources.filter((source) => label(source) === place);
        return (
          <details key={place}>
            <summary>
              <Icon name="file" /> {place} <small>{count(passages.length, "passage")}</small>
            </summary>
            {passages.map(({ text }) => (
              <blockquote key={text}>{text}</blockquote>
            ))}
          </details>
        );
      })}
    </section>
  );
}
