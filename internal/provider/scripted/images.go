package scripted

import (
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // The formats that providers take.
	_ "image/jpeg"
	_ "image/png"
	"io"
	"strings"

	_ "golang.org/x/image/webp" // As above.
)

const (
	maxImageSide = 8000
	manyImages   = 20
)

// imageLimits bound each image of a request. A request with more than manyImages may have a lower limit on a side.
type imageLimits struct{ bytes, sideAmongMany int }

type picture struct{ mimeType, data string }

func (r *Request) addImage(m *Message, mimeType, data string) {
	m.Images++
	r.images = append(r.images, picture{mimeType, data})
}

func (r *Request) addImageURL(m *Message, url string) {
	mimeType, data, _ := strings.Cut(strings.TrimPrefix(url, "data:"), ";base64,")
	r.addImage(m, mimeType, data)
}

func (r *Request) checkImages() error {
	maxBytes, maxSide := r.endpoint.images.bytes, maxImageSide
	if len(r.images) > manyImages {
		maxSide = r.endpoint.images.sideAmongMany
	}
	for i, p := range r.images {
		if err := p.check(maxBytes, maxSide); err != nil {
			return fmt.Errorf("image %d: %w", i+1, err)
		}
	}
	r.images = nil
	return nil
}

func (p picture) check(maxBytes, maxSide int) error {
	if len(p.data) > maxBytes {
		return fmt.Errorf("it exceeds %d MB", maxBytes>>20)
	}
	open := func() io.Reader { return base64.NewDecoder(base64.StdEncoding, strings.NewReader(p.data)) }
	size, format, err := image.DecodeConfig(open())
	switch {
	case err != nil:
		return errors.New("it is corrupt")
	case p.mimeType != "image/"+format:
		return fmt.Errorf("it is %s, not %s", format, p.mimeType)
	case max(size.Width, size.Height) > maxSide:
		return fmt.Errorf("it exceeds %d pixels", maxSide)
	}
	if _, _, err := image.Decode(open()); err != nil {
		return fmt.Errorf("it is corrupt: %w", err)
	}
	return nil
}
