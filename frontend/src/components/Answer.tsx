import { memo } from "react";
import Markdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import type { Source } from "../turns";
import { useTypewriter } from "../typewriter";
import { count } from "../words";
import { Icon } from "./Icon";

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
};

const Formatted = memo(({ text }: { text: string }) => (
  <Markdown
    components={components}
    remarkPlugins={[[remarkGfm, { singleTilde: false }]]} // "1~2" is a range in Korean
    urlTransform={(url) => url} // the two components above decide
  >
    {text}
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

export function Sources({ sources }: { sources: Source[] }) {
  const label = ({ source, page }: Source) => (page == null ? source : `${source}, page ${page}`);
  if (sources.length === 0) return null;
  return (
    <section className="sources" aria-label="Sources">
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
