/** When the control that has the focus is removed or hidden, the focus goes to the nearest part that is still there. */
export function keepFocus(root: HTMLElement): () => void {
  let trail: Element[] = [];
  const isGone = (element: Element): boolean => !element.isConnected || element.closest('[hidden]') !== null;
  const remember = (event: Event): void => {
    trail = event.composedPath().filter((target) => target instanceof HTMLElement);
  };
  const observer = new MutationObserver(() => {
    const [focused] = trail;
    const isDropped = document.activeElement === document.body || document.activeElement === focused;
    if (!focused || !isGone(focused) || !isDropped || !document.hasFocus()) return;
    const section = trail.find((element) => !isGone(element) && element.matches('section, [role=tabpanel]'));
    const target = section ?? root.querySelector('[role=tabpanel]:not([hidden])') ?? root;
    if (!(target instanceof HTMLElement)) return;
    if (!target.hasAttribute('tabindex')) target.tabIndex = -1;
    target.focus({ preventScroll: true });
  });
  root.addEventListener('focusin', remember);
  observer.observe(root, { subtree: true, childList: true, attributeFilter: ['hidden'] });
  return () => {
    root.removeEventListener('focusin', remember);
    observer.disconnect();
  };
}
