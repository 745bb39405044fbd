#!/usr/bin/env bash
# Clicks on a text in the active window. Fyne has no accessibility tree, so the text is read off the screen.
# Of several places, it takes the one nearest the top. Exit status: 1 if the text is not there.
set -euo pipefail
text=${1:?usage: click.sh TEXT}
window=$(xdotool getactivewindow)
zoom=2

# Each of these leaves one sort of text, as black on white: dark text, light text, and text on a blue button.
dark=(-colorspace Gray -morphology BottomHat Square:4)
light=(-colorspace Gray -morphology TopHat Square:4)
on_blue=(\( +clone -channel R -separate +channel -write mpr:red -threshold 30% -negate -morphology Open Square:1
  -morphology Close Square:6 \) -delete 0 mpr:red -compose Multiply -composite -level 20%,100%)

locate() { # FILTER...
  import -window "$window" pnm:- |
    convert - "$@" -negate -resize "${zoom}00%" -level 40%,90% pnm:- |
    OMP_THREAD_LIMIT=1 tesseract - - --psm 11 tsv 2>/dev/null |
    awk -F '\t' -v text="$text" -v zoom="$zoom" '
      function bare(s) { gsub(/[^[:alnum:]]/, "", s); return s }
      $1 == 5 && bare($12) != "" { n++; word[n] = bare($12); x[n] = $7 + $9 / 2; y[n] = $8 + $10 / 2 }
      END {
        for (i = 1; i <= n; i++) {
          seen = ""
          for (j = i; j <= n && length(seen) < length(bare(text)); j++) seen = seen word[j]
          if (seen == bare(text) && (!best || y[i] < y[best])) best = i
        }
        if (!best) exit 1
        printf "%d %d\n", x[best] / zoom, y[best] / zoom
      }'
}

place=$(locate "${dark[@]}" || locate "${on_blue[@]}" || locate "${light[@]}") ||
  { echo "click.sh: the window does not show: $text" >&2; exit 1; }
read -r x y <<<"$place"
xdotool mousemove --window "$window" "$x" "$y" sleep 0.3 click 1 sleep 0.3
