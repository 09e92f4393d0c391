//go:build linux

package main

import (
	"fmt"
	"slices"
	"strings"
)

// chart draws a panel for each row whose target is a share of a peer's. A panel ends at three times
// the best peer; a longer bar fades out there.
func chart(agents []agent, found figures) string {
	const columns, width, bars, step = 3, 300, 170, 19
	compared := slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.share == 0 })
	height := 40 + step*len(agents)
	var out strings.Builder
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="12" fill="#222">
<linearGradient id="cut"><stop offset=".8" stop-color="#b4bac2"/><stop offset="1" stop-color="#fff"/></linearGradient>
<rect width="100%%" height="100%%" fill="#fff"/>
`, columns*width+10, (len(compared)+columns-1)/columns*height+10)
	for i, r := range compared {
		x, y := 10+i%columns*width, 22+i/columns*height
		fmt.Fprintf(&out, "<text x='%d' y='%d' font-weight='bold'>%s</text>\n", x, y, strings.ReplaceAll(r.label, "`", ""))
		for j, a := range agents {
			value, y := found[a.name][r.figure], y+step*(j+1)
			length, colour := bars*value/(3*r.best(found)), "#b4bac2"
			if j == 0 {
				colour = "#0969da"
			} else if length > bars {
				length, colour = bars, "url(#cut)"
			}
			fmt.Fprintf(&out, "<text x='%d' y='%d'>%s</text><rect x='%d' y='%d' width='%.0f' height='13' fill='%s'/><text x='%.0f' y='%[2]d'>%[9]s</text>\n",
				x, y, a.name, x+42, y-11, length, colour, float64(x+47)+length, r.format(value))
		}
	}
	return out.String() + "</svg>\n"
}
