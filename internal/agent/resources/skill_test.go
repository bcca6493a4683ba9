package resources

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestASkillShowsAsItWAsTyped(t *testing.T) {
	assert.Equal(t, "/skill:pdf read a.pdf", AsTyped("<skill name=\"pdf\" location=\"/x\">\nLong text\n</skill>\n\nread a.pdf"))
	assert.Equal(t, `<skill name="pdf"> is a tag`, AsTyped(`<skill name="pdf"> is a tag`))
}
