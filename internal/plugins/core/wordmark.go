package core

import (
	"math"
	"strings"

	"archimedes/internal/term/rich"
	"archimedes/internal/term/theme"
)

// wordmark is the spiral, unwinding into the line that the name stands on.
const wordmark = `
╭───────╮
│ ╭───╮ │  ╭─╮ ┌─╮ ╭─╴ ╷ ╷ ╷ ╭┬╮ ┌─╴ ┌─╮ ┌─╴ ╭─╴
│ │ ╶─╯ │  ├─┤ ├┬╯ │   ├─┤ │ │││ ├─  │ │ ├─  ╰─╮
│ ╰─────╯  ╵ ╵ ╵╰╴ ╰─╴ ╵ ╵ ╵ ╵ ╵ └─╴ └─╯ └─╴ ╶─╯
╰──────────────────────────────────────────────╴`

const (
	markWidth, markHeight = 48, 5
	// spiralWidth is the columns before the name.
	spiralWidth = 11
)

// still is the animation that is none.
const still = "none"

// turn returns when, from 0 to 1, an animation reaches a point. Both x and y go from 0 to 1, rightwards and down.
func turn(animation string, x, y float64) float64 {
	switch animation {
	case "vertical":
		return y
	case "horizontal":
		return x
	case "diagonal":
		return (x + y) / 2
	case "top-right":
		return (1 - x + y) / 2
	case "bottom-left":
		return (x + 1 - y) / 2
	case "bottom-right":
		return (2 - x - y) / 2
	case "center-out":
		return math.Hypot(x-0.5, (y-0.5)/2) / math.Hypot(0.5, 0.25)
	case "wave":
		return 0.4*x + 0.4*y + 0.1*(1+math.Sin(4*math.Pi*x))
	}
	return 1 - y
}

// drawMark draws the wordmark at a moment, from 0 to 1, of an animation. Its shape is whole from the start and only
// its light moves, so nothing else on the screen does.
func drawMark(t *theme.Theme, animation string, moment float64) (lines []string) {
	const fade = 0.45 // the share of the animation that one cell takes
	for y, row := range strings.Split(wordmark[1:], "\n") {
		var line rich.Text
		for x, cell := range strings.Split(row, "") {
			color := t.Colors[theme.Accent]
			if x >= spiralWidth && y < markHeight-1 {
				color = t.Colors[theme.Text]
			}
			lit := (moment - (1-fade)*turn(animation, float64(x)/(markWidth-1), float64(y)/(markHeight-1))) / fade
			if moment < 1 && lit < 1 && !t.Colorless {
				color = glow(t, color.RGB, max(lit, 0)).Color()
			}
			line = line.Add(cell, rich.Style{Fg: color.Fg})
		}
		lines = append(lines, line.Line(t))
	}
	return lines
}

// glow goes from nearly the background, through the accent, to a cell's own colour.
func glow(t *theme.Theme, own theme.RGB, lit float64) theme.RGB {
	accent := t.Colors[theme.Accent].RGB
	if lit < 0.5 {
		return t.Background.Mix(accent, 0.1+1.8*lit)
	}
	return accent.Mix(own, 2*lit-1)
}
