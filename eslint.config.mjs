import js from "./bin/servers/node_modules/@eslint/js/src/index.js";
import globals from "./bin/servers/node_modules/globals/index.js";

export default [js.configs.recommended, { languageOptions: { globals: { ...globals.browser, chrome: "readonly" } } }];
