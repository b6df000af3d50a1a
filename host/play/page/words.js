// The page's own words. A language that it lacks gets English around the game's own texts.

import { shown } from "./session.js";

const LANGUAGES = ["en", "tr", "pl"];

const WORDS = {
  tables: ["Tables", "Tablolar", "Tabele"],
  commands: ["Commands", "Komutlar", "Rozkazy"],
  run: ["Run", "Başlat", "Wznów"],
  pause: ["Pause", "Duraklat", "Pauza"],
  step: ["One step", "Bir adım", "Jeden krok"],
  speed: ["Speed", "Hız", "Tempo"],
  language: ["Language", "Dil", "Język"],
  theme: ["Light or dark", "Açık veya koyu", "Jasny lub ciemny"],
  saves: ["Saves", "Kayıtlar", "Zapisy"],
  save: ["Save", "Kaydet", "Zapisz"],
  replace: ["Replace", "Üzerine yaz", "Zastąp"],
  saved: ["Saved.", "Kaydedildi.", "Zapisano."],
  load: ["Load", "Yükle", "Wczytaj"],
  modding: ["Modding", "Modlama", "Mody"],
  name: ["Name", "Ad", "Nazwa"],
  close: ["Close", "Kapat", "Zamknij"],
  play: ["Play", "Oyna", "Graj"],
  watching: ["Watching", "İzleniyor", "Obserwujesz"],
  send: ["Send", "Gönder", "Wyślij"],
  search: ["Search", "Ara", "Szukaj"],
  previous: ["Previous", "Önceki", "Poprzednia"],
  next: ["Next", "Sonraki", "Następna"],
  fields: ["All fields", "Tüm alanlar", "Wszystkie pola"],
  formula: ["Field or formula…", "Alan veya formül…", "Pole lub wzór…"],
  map: ["Map", "Harita", "Mapa"],
  zoomIn: ["Zoom in", "Yakınlaştır", "Przybliż"],
  zoomOut: ["Zoom out", "Uzaklaştır", "Oddal"],
  yes: ["Yes", "Evet", "Tak"],
  no: ["No", "Hayır", "Nie"],
  more: ["more", "daha", "więcej"],
  needs: ["Not possible", "Mümkün değil", "Niemożliwe"],
  allowed: ["Possible", "Mümkün", "Możliwe"],
  effect: ["Effect", "Etki", "Skutek"],
  nothing: ["No change", "Değişiklik yok", "Bez zmian"],
  due: ["Answer by", "Son gün:", "Odpowiedz do"],
  waiting: ["At the next step:", "Sonraki adımda:", "W następnym kroku:"],
  noPast: ["This fills in as time passes.", "Zaman geçtikçe dolar.", "Wypełni się z czasem."],
  min: ["at least", "en az", "co najmniej"],
  max: ["at most", "en çok", "najwyżej"],
  invite: ["Invite", "Davet", "Zaproszenie"],
  awaited: ["Players still to come:", "Beklenen oyuncu:", "Brakujący gracze:"],
  pausedIt: ["paused", "duraklattı", "pauza"],
  loading: ["loading", "yükleniyor", "wczytuje"],
  catching_up: ["catching up", "yetişiyor", "nadrabia"],
  holding_up: ["holding up the game", "oyunu bekletiyor", "wstrzymuje grę"],
  players: ["Players", "Oyuncular", "Gracze"],
  lost: [
    "The game does not answer. Is bsm play still running?",
    "Oyun yanıt vermiyor. bsm play çalışıyor mu?",
    "Gra nie odpowiada. Czy bsm play działa?",
  ],
};

export const language = () => shown.frame?.language ?? "en";

/** @param {keyof typeof WORDS} key */
export const say = (key) => WORDS[key][Math.max(0, LANGUAGES.indexOf(language()))] ?? key;

/**
 * A game may call a language anything, and `Intl` takes only well-formed tags.
 * @param {string} name
 */
export function locale(name = language()) {
  try {
    return new Intl.Locale(name.replaceAll("_", "-")).toString();
  } catch {
    return "und";
  }
}

/**
 * What a language calls itself.
 * @param {string} name
 */
export function nativeName(name) {
  const tag = locale(name);
  const native = tag === "und" ? null : new Intl.DisplayNames(tag, { type: "language", fallback: "none" }).of(tag);
  return native ? native.charAt(0).toLocaleUpperCase(tag) + native.slice(1) : name;
}
