// Package picture shows images in a terminal: as coloured half-blocks anywhere, and sharp over those where the
// terminal has a protocol for it.
package picture

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/color"
	"image/png"
	"math"
	"strings"

	"golang.org/x/image/draw"

	"archimedes/internal/sys/images"
	"archimedes/internal/term/theme"
	"archimedes/llm"
)

const (
	// cellWidth is the pixels of a usual cell, which is twice as high. No image is shown larger than it is in those.
	cellWidth = 8
	// density is how many of an image's pixels are kept for each of those, for dense displays.
	density = 2
	// backdrop is the grey behind what is transparent, on which both black and white drawings show.
	backdrop = 0xa0
)

// Picture is an image at a size in cells.
type Picture struct {
	Columns, Rows int
	// Lines draw it in half-blocks.
	Lines []string
	// png is in base64.
	png string
}

// Decode fits an image into so many cells, upright and in proportion. It refuses what images.Fit does.
func Decode(block llm.Block, maxColumns, maxRows int) (*Picture, error) {
	maxColumns = max(maxColumns, 1)
	maxRows = max(maxRows, 1)
	limit := llm.ImageSize{MaxWidth: maxColumns * cellWidth * density, MaxHeight: maxRows * 2 * cellWidth * density}
	block, _, err := images.Fit(block, limit)
	if err != nil {
		return nil, err
	}
	source, _, err := image.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(block.Data)))
	if err != nil {
		return nil, err
	}
	// The half-blocks stay under the sharp image, and must not show through it.
	opaque := image.NewRGBA(source.Bounds())
	draw.Draw(opaque, opaque.Rect, image.NewUniform(color.Gray{Y: backdrop}), image.Point{}, draw.Src)
	draw.Draw(opaque, opaque.Rect, source, opaque.Rect.Min, draw.Over)
	var encoded bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&encoded, opaque); err != nil {
		return nil, err
	}
	columns, rows := cells(opaque.Rect.Size(), maxColumns, maxRows)
	data := base64.StdEncoding.EncodeToString(encoded.Bytes())
	return &Picture{columns, rows, halfBlocks(opaque, columns, rows), data}, nil
}

// cells settles the rows first: they are the coarser, so the columns can make up for their rounding.
func cells(pixels image.Point, maxColumns, maxRows int) (columns, rows int) {
	columnsPerRow := 2 * float64(pixels.X) / float64(pixels.Y)
	rows = max(min(pixels.Y/(2*cellWidth), maxRows, int(math.Round(float64(maxColumns)/columnsPerRow))), 1)
	return min(max(int(math.Round(float64(rows)*columnsPerRow)), 1), maxColumns), rows
}

func halfBlocks(source image.Image, columns, rows int) []string {
	small := image.NewRGBA(image.Rect(0, 0, columns, 2*rows))
	draw.BiLinear.Scale(small, small.Rect, source, source.Bounds(), draw.Src, nil)
	colorAt := func(x, y int) theme.Color {
		c := small.RGBAAt(x, y)
		return theme.RGB{c.R, c.G, c.B}.Color()
	}
	lines := make([]string, rows)
	for row := range lines {
		var line strings.Builder
		var lastUpper, lastLower theme.Color
		for x := range columns {
			upper, lower := colorAt(x, 2*row), colorAt(x, 2*row+1)
			if upper != lastUpper {
				line.WriteString(upper.Bg)
			}
			if lower != lastLower {
				line.WriteString(lower.Fg)
			}
			line.WriteString("▄")
			lastUpper, lastLower = upper, lower
		}
		lines[row] = line.String() + "\x1b[39m\x1b[49m"
	}
	return lines
}
