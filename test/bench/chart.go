//go:build linux

package main

import (
	"fmt"
	"strings"
)

// The layout of the chart. Lengths are in pixels.
const (
	panelsPerLine = 3
	panelWidth    = 300
	margin        = 10
	lineHeight    = 19
	nameWidth     = 76
	maxBarLength  = 140

	fxFill   = "#0969da"
	peerFill = "#b4bac2"
	// fadingFill refers to the gradient in chartHeader.
	fadingFill = "url(#cut)"
)

// chartHeader takes the chart's width and height.
const chartHeader = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" ` +
	`font-family="sans-serif" font-size="12" fill="#222">` + "\n" +
	`<linearGradient id="cut"><stop offset=".8" stop-color="#b4bac2"/>` +
	`<stop offset="1" stop-color="#fff"/></linearGradient>` + "\n" +
	`<rect width="100%%" height="100%%" fill="#fff"/>` + "\n"

// drawChart returns an SVG image with a panel for each row.
func drawChart(compared []row, measured results) string {
	panelHeight := 40 + lineHeight*len(measured.agents)
	panelLines := (len(compared) + panelsPerLine - 1) / panelsPerLine

	var svg strings.Builder
	fmt.Fprintf(&svg, chartHeader, panelsPerLine*panelWidth+margin, panelLines*panelHeight+margin)
	for i, r := range compared {
		x := margin + (i%panelsPerLine)*panelWidth
		y := margin + 12 + (i/panelsPerLine)*panelHeight
		svg.WriteString(drawPanel(x, y, r, measured))
	}
	svg.WriteString("</svg>\n")
	return svg.String()
}

// drawPanel returns a title at x and y, and below it a bar for each agent. The scale ends at three
// times the best peer's figure, where the bar of a slower peer fades out.
func drawPanel(x, y int, r row, measured results) string {
	var svg strings.Builder
	title := strings.ReplaceAll(r.label, "`", "")
	fmt.Fprintf(&svg, "<text x='%d' y='%d' font-weight='bold'>%s</text>\n", x, y, title)

	fullScale := 3 * measured.bestOther(r.figure)
	if own := measured.own(r.figure); own > fullScale {
		fullScale = own
	}

	barX := x + nameWidth
	for _, a := range measured.agents {
		y += lineHeight
		value, _ := measured.value(a.name, r.figure) // An agent without a figure has no bar.

		length := maxBarLength * value / fullScale
		fill := peerFill
		switch {
		case a.name == fxName:
			fill = fxFill
		case length > maxBarLength:
			length = maxBarLength
			fill = fadingFill
		}

		valueX := float64(barX+5) + length
		fmt.Fprintf(&svg, "<text x='%d' y='%d'>%s</text>", x, y, a.name)
		fmt.Fprintf(&svg, "<rect x='%d' y='%d' width='%.0f' height='13' fill='%s'/>", barX, y-11, length, fill)
		fmt.Fprintf(&svg, "<text x='%.0f' y='%d'>%s</text>\n", valueX, y, measured.cell(a.name, r))
	}
	return svg.String()
}
