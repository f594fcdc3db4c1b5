const evidence = JSON.parse(document.getElementById("sentences").textContent);
const panel = document.getElementById("evidence");

function createElement(tag, text, properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

function renderSentence({ transcript, speaker, text, label }) {
  const details = createElement("small", [label, transcript.date, transcript.show, speaker].filter(Boolean).join(" · "));
  if (/^https?:\/\//i.test(transcript.url)) {
    details.append(" · ", createElement("a", "source", { href: transcript.url, target: "_blank", rel: "noreferrer" }));
  }
  const item = createElement("li", text);
  item.append(details);
  return item;
}

function showSentences(point, name) {
  const column = evidence.hypotheses.indexOf(point.hypothesis);
  const matches = evidence.sentences
    .map(([transcriptIndex, speaker, text, labels]) => ({
      transcript: evidence.transcripts[transcriptIndex], speaker, text, label: evidence.labels[labels[column]],
    }))
    .filter(({ transcript: { source, network, date, period } }) =>
      source === point.source && network === point.network && (period || point.recent) &&
      point.start <= date && date <= point.end);
  const heading = [name, `${point.start} to ${point.end}`, point.hypothesis && `“${point.hypothesis}”`];
  panel.querySelector("h3").textContent = heading.filter(Boolean).join(", ");
  panel.querySelector(".muted").textContent = matches.length < point.sentences
    ? `A sample: ${matches.length} of ${point.sentences} sentences. “mediastance export scores” gives them all.`
    : `${matches.length} keyword sentences.`;

  const buttons = (column < 0 ? ["all"] : [...evidence.labels, "all"]).map((label) => {
    const filtered = matches.filter((sentence) => label === "all" || sentence.label === label);
    return createElement("button", `${label} (${filtered.length})`, {
      onclick({ target }) {
        for (const button of buttons) button.ariaPressed = button === target;
        panel.querySelector("ol").replaceChildren(...filtered.map(renderSentence));
      },
    });
  });
  document.getElementById("filters").replaceChildren(...buttons);
  buttons[0].click();
  panel.hidden = false;
  panel.scrollTop = 0;
}

for (const chart of document.querySelectorAll(".chart")) {
  const { data, layout } = JSON.parse(chart.nextElementSibling.textContent);
  Plotly.newPlot(chart, data, layout, { responsive: true, displaylogo: false, showSendToCloud: false });
  chart.on("plotly_click", ({ points: [point] }) => {
    if (point.customdata) showSentences(JSON.parse(point.customdata), point.data.name);
  });
}
document.getElementById("close").onclick = () => (panel.hidden = true);
document.addEventListener("keydown", ({ key }) => (panel.hidden ||= key === "Escape"));
