// What is wrong with the layout of the page in view, as sentences.
(() => {
  const SMALLEST_TARGET = 24;
  const { clientWidth, scrollWidth } = document.documentElement;
  const faults = scrollWidth > clientWidth ? ["the page scrolls sideways"] : [];
  const visible = (selector, within = document) =>
    [...within.querySelectorAll(selector)].filter((it) => it.checkVisibility() && it.getBoundingClientRect().width);
  const fault = (element, what) => faults.push(`${element.localName} "${element.textContent.slice(0, 40)}" ${what}`);

  for (const element of visible("td, tbody th, li, h1, h2, h3, dd")) {
    const { left, right } = element.getBoundingClientRect();
    if (left < 0 || right > clientWidth) fault(element, "is out of reach");
    if (element.scrollWidth > element.clientWidth + 1) fault(element, "is cut or overprints");
  }
  for (const element of visible("a, button, select, summary, input")) {
    const { width, height } = element.getBoundingClientRect();
    if (Math.round(Math.min(width, height)) < SMALLEST_TARGET) fault(element, "is too small to tap");
  }
  for (const chart of visible("svg.chart")) {
    const labels = visible("text.x", chart).map((label) => [label, label.getBoundingClientRect()]);
    labels.sort(([, a], [, b]) => a.left - b.left);
    labels.forEach(([label, box], at) => at > 0 && box.left < labels[at - 1][1].right && fault(label, "overprints"));
  }
  return faults;
})()
