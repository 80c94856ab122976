const PATHS = {
  done: "m5 12.5 4.5 4.5L19 7.5",
  running: "M12 3a9 9 0 1 0 9 9",
  error: "M12 6v8m0 4v.01",
  stopped: "M7 7h10v10H7z",
  waiting: "M9 6v12m6-12v12",
  paused: "M9 6v12m6-12v12",
  route: "M12 20v-7L6 7m6 6 6-6M6 11V7h4m8 4V7h-4",
  menu: "M4 7h16M4 12h16M4 17h16",
  graph: "M8 3h8v5H8zM3 16h7v5H3zm11 0h7v5h-7zM12 8v4m-5.5 4v-4h11v4",
  minus: "M5 12h14",
  plus: "M12 5v14M5 12h14",
  close: "m6 6 12 12M18 6 6 18",
  send: "M12 19V5m-6 6 6-6 6 6",
  left: "m14 6-6 6 6 6",
  right: "m10 6 6 6-6 6",
  trash: "M5 7h14M10 4h4M7 7l1 13h8l1-13",
  file: "M6 3h8l4 4v14H6zm4 9h4m-4 4h4",
};

export function Icon({ name }: { name: keyof typeof PATHS }) {
  return (
    <svg className={`icon icon-${name}`} viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

type Props = { icon: keyof typeof PATHS; label: string } & React.ComponentProps<"button">;

export function IconButton({ icon, label, className = "", ...rest }: Props) {
  return (
    <button
      type="button"
      className={`icon-button ${className}`}
      aria-label={label}
      title={label}
      {...rest}
    >
      <Icon name={icon} />
    </button>
  );
}
