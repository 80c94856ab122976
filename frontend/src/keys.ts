/** A key handler for a text box: Enter sends, and Shift+Enter starts a new line. */
export const onEnter = (send: () => void) => (event: React.KeyboardEvent) => {
  // An Enter that ends a Korean or Japanese syllable belongs to the input method.
  // Safari marks it only by the key code.
  if (event.nativeEvent.isComposing || event.keyCode === 229) return;
  if (event.key === "Enter" && !event.shiftKey) {
    event.preventDefault();
    if (!event.repeat) send();
  }
};
