//go:build e2e

package e2e

import (
	"bytes"
	"cmp"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"os"
	"path/filepath"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/vt"
	"github.com/stretchr/testify/require"
	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// fontDir is where Debian's fonts-dejavu-core puts its files.
const fontDir = "/usr/share/fonts/truetype/dejavu"

// sheet collects pictures of a screen at 60, 100 and 200 columns.
type sheet struct{ dark, light []*image.RGBA }

func (p *sheet) add(s *screen) {
	if os.Getenv("PICTURES") == "" {
		return
	}
	s.setDark(false)
	s.awaitStill(restTime)
	p.light = append(p.light, s.picture(1))
	s.setDark(true)
	s.awaitStill(restTime)
	p.dark = append(p.dark, s.picture(1))
}

// save writes NAME.png with the two lesser widths, and NAME-wide.png.
func (p *sheet) save(s *screen, name string) {
	if dir := os.Getenv("PICTURES"); dir != "" {
		s.savePNG(filepath.Join(dir, name+".png"), grid(p.dark[:2], p.light[:2]))
		s.savePNG(filepath.Join(dir, name+"-wide.png"), grid(p.dark[2:], p.light[2:]))
	}
}

func (s *screen) savePNG(path string, picture image.Image) {
	var encoded bytes.Buffer
	require.NoError(s.t, png.Encode(&encoded, picture))
	s.write(path, encoded.String())
}

func grid(rows ...[]*image.RGBA) image.Image {
	const gap = 6
	whole, used := image.NewRGBA(image.Rect(0, 0, 4096, 4096)), image.Rectangle{}
	fill(whole, whole.Rect, color.Gray{Y: 0x80})
	for _, row := range rows {
		at := image.Pt(0, used.Max.Y)
		for _, tile := range row {
			place := tile.Rect.Add(at)
			draw.Draw(whole, place, tile, image.Point{}, draw.Src)
			at.X, used = place.Max.X+gap, used.Union(place)
		}
	}
	return whole.SubImage(used)
}

func fill(canvas draw.Image, area image.Rectangle, c color.Color) {
	draw.Draw(canvas, area, image.NewUniform(c), image.Point{}, draw.Src)
}

// picture draws the emulator's cells, each 9 by 17 pixels times the scale.
func (s *screen) picture(scale int) (canvas *image.RGBA) {
	faces := map[string]font.Face{}
	for _, name := range []string{"SansMono", "SansMono-Bold", "SansMono-Oblique", "Sans"} {
		data, err := os.ReadFile(filepath.Join(fontDir, "DejaVu"+name+".ttf"))
		require.NoError(s.t, err)
		parsed, err := opentype.Parse(data)
		require.NoError(s.t, err)
		faces[name], err = opentype.NewFace(parsed, &opentype.FaceOptions{Size: 15 * float64(scale), DPI: 72})
		require.NoError(s.t, err)
	}
	size, margin := image.Pt(9, 17).Mul(scale), image.Pt(8, 8).Mul(scale)
	cellAt := func(x, y int) image.Rectangle {
		return image.Rectangle{Max: size}.Add(margin).Add(image.Pt(x*size.X, y*size.Y))
	}
	s.look(func(e *vt.Emulator) {
		canvas = image.NewRGBA(image.Rectangle{Max: cellAt(e.Width(), e.Height()).Min.Add(margin)})
		fill(canvas, canvas.Rect, e.BackgroundColor())
		for y := range e.Height() {
			for x := e.Width() - 1; x >= 0; x-- { // so that a glyph may overhang its right neighbour
				if cell := e.CellAt(x, y); cell != nil && cell.Width > 0 {
					ink, paper := cmp.Or(cell.Style.Fg, e.ForegroundColor()), cmp.Or(cell.Style.Bg, e.BackgroundColor())
					drawCell(canvas, cellAt(x, y).Union(cellAt(x+cell.Width-1, y)), cell, ink, paper, faces)
				}
			}
		}
		if !e.CursorHidden() {
			caret := cellAt(e.CursorPosition().X, e.CursorPosition().Y)
			caret.Max.X = caret.Min.X + 2*scale
			fill(canvas, caret, e.ForegroundColor())
		}
	})
	return canvas
}

func drawCell(canvas *image.RGBA, area image.Rectangle, cell *uv.Cell, ink, paper color.Color, faces map[string]font.Face) {
	if cell.Style.Attrs&uv.AttrReverse != 0 {
		ink, paper = paper, ink
	}
	fill(canvas, area, paper)
	part, baseline := area, area.Min.Y+area.Dy()*13/17
	switch cell.Content {
	case "", " ":
		part = image.Rectangle{}
	case "█":
	case "▀":
		part.Max.Y -= area.Dy() / 2
	case "▄":
		part.Min.Y += area.Dy() - area.Dy()/2
	default:
		face := faces["SansMono"]
		if cell.Style.Attrs&uv.AttrBold != 0 {
			face = faces["SansMono-Bold"]
		} else if cell.Style.Attrs&uv.AttrItalic != 0 {
			face = faces["SansMono-Oblique"]
		}
		if _, has := face.GlyphAdvance([]rune(cell.Content)[0]); !has {
			face = faces["Sans"]
		}
		(&font.Drawer{Dst: canvas, Src: image.NewUniform(ink), Face: face, Dot: fixed.P(area.Min.X, baseline)}).DrawString(cell.Content)
		part = image.Rectangle{}
	}
	fill(canvas, part, ink)
	if cell.Style.Underline != uv.UnderlineNone {
		fill(canvas, image.Rect(area.Min.X, baseline+1, area.Max.X, baseline+2), ink)
	}
	if cell.Style.Attrs&uv.AttrStrikethrough != 0 {
		fill(canvas, image.Rect(area.Min.X, baseline-area.Dy()/4, area.Max.X, baseline-area.Dy()/4+1), ink)
	}
}
