package web

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
)

func TestABinaryWithoutPagesSaysHowToGetThem(t *testing.T) {
	_, err := pagesIn(fstest.MapFS{"dist/.gitignore": {}})
	assert.ErrorContains(t, err, "make build")
}
