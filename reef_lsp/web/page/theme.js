// Light or dark: as the system says, unless the reader chooses.

const KEY = "reef-theme";
const THEMES = ["system", "light", "dark"];

export function setUpTheme(button) {
  let theme = THEMES.find((name) => name === localStorage.getItem(KEY)) ?? THEMES[0];
  const apply = () => {
    document.documentElement.dataset.theme = theme;
    button.textContent = `Theme: ${theme}`;
  };
  button.addEventListener("click", () => {
    theme = THEMES[(THEMES.indexOf(theme) + 1) % THEMES.length];
    localStorage.setItem(KEY, theme);
    apply();
  });
  apply();
}
