package theme

import (
	"math"

	"github.com/lucasb-eyer/go-colorful"
)

// lch is a colour in OKLCH: lightness from 0 to 1, chroma, and hue in degrees.
type lch struct{ l, c, h float64 }

func (c RGB) colorful() colorful.Color {
	return colorful.Color{R: float64(c[0]) / 255, G: float64(c[1]) / 255, B: float64(c[2]) / 255}
}

func (c RGB) lch() (out lch) {
	out.l, out.c, out.h = c.colorful().OkLch()
	return out
}

// contrast is WCAG's ratio, from 1 to 21.
func (c RGB) contrast(other RGB) float64 {
	_, a, _ := c.colorful().Xyz()
	_, b, _ := other.colorful().Xyz()
	return (max(a, b) + 0.05) / (min(a, b) + 0.05)
}

// linear returns the channels of linear sRGB, which lie outside 0 to 1 for a colour that it lacks. The coefficients
// here and in okhsl are Björn Ottosson's definition of these spaces.
func (c lch) linear() (r, g, b float64) {
	sin, cos := math.Sincos(c.h * math.Pi / 180)
	cone := func(perA, perB float64) float64 {
		root := c.l + c.c*(perA*cos+perB*sin)
		return root * root * root
	}
	l, m, s := cone(0.3963377774, 0.2158037573), cone(-0.1055613458, -0.0638541728), cone(-0.0894841775, -1.2914855480)
	return 4.0767416621*l - 3.3077115913*m + 0.2309699292*s,
		-1.2684380046*l + 2.6097574011*m - 0.3413193965*s,
		-0.0041960863*l - 0.7034186147*m + 1.7076147010*s
}

// rgb gives up chroma, and neither lightness nor hue, for a colour that sRGB lacks.
func (c lch) rgb() RGB {
	c.c = c.reach(1)
	r, g, b := colorful.LinearRgb(c.linear()).Clamped().RGB255()
	return RGB{r, g, b}
}

// reach returns the most of the colour's chroma at which every channel lies from 0 to the ceiling.
func (c lch) reach(ceiling float64) float64 {
	const slack = 1e-6
	fits := func(chroma float64) bool {
		r, g, b := lch{c.l, chroma, c.h}.linear()
		return min(r, g, b) >= -slack && max(r, g, b) <= ceiling+slack
	}
	if fits(c.c) {
		return c.c
	}
	inside, outside := 0.0, min(c.c, 1)
	for range 20 {
		if middle := (inside + outside) / 2; fits(middle) {
			inside = middle
		} else {
			outside = middle
		}
	}
	return inside
}

// okhsl converts a hue in degrees, and a saturation and a lightness from 0 to 1.
func okhsl(hue, saturation, lightness float64) lch {
	const k1, k2, knee = 0.206, 0.03, 0.8
	l := lightness * (lightness + k1) / ((1 + k1) / (1 + k2) * (lightness + k2))
	if lightness < 1e-3 || lightness > 1-1e-3 {
		return lch{l: l}
	}
	// The cusp is the most colourful point of the hue. The gamut is nearly the triangle of it, black and white.
	slope := lch{1, 1, hue}.reach(math.Inf(1))
	red, green, blue := lch{1, slope, hue}.linear()
	cusp := math.Cbrt(1 / max(red, green, blue))
	most := lch{l, 1, hue}.reach(1)
	bulge := most / min(l*slope, (1-l)*cusp*slope/(1-cusp))

	b, a := math.Sincos(hue * math.Pi / 180)
	rise := 0.11516993 + 1/(7.4477897+4.1590124*b+
		a*(-2.19557347+1.75198401*b+a*(-2.13704948-10.02301043*b+a*(-4.24894561+5.38770819*b+4.69891013*a))))
	fall := 0.11239642 + 1/(1.6132032-0.68124379*b+
		a*(0.40370612+0.90148123*b+a*(-0.27087943+0.6122399*b+a*(0.00299215-0.45399568*b-0.14661872*a))))
	softMin := func(x, y, power float64) float64 { return math.Pow(math.Pow(x, -power)+math.Pow(y, -power), -1/power) }
	grey, middle := softMin(0.4*l, 0.8*(1-l), 2), 0.9*bulge*softMin(rise*l, fall*(1-l), 4)

	// ease goes from 0 to the end as t goes from 0 to 1, and starts at the given rate.
	ease := func(t, rate, end float64) float64 { return t * rate / (1 - (1-rate/end)*t) }
	if saturation < knee {
		return lch{l, ease(saturation/knee, knee*grey, middle), hue}
	}
	return lch{l, middle + ease((saturation-knee)/(1-knee), (1-knee)*middle*middle/(knee*knee*grey), most-middle), hue}
}
