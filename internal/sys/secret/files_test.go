package secret

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheSecretsOfAFileAreMaskedAndItsSettingsAreNot(t *testing.T) {
	const file = "\ufeffexport API_KEY=\"sk-first-1\" # ours\r\n\r\n# OLD_TOKEN = old-one-22\r\nDB_PASSWORD=hunter2\r\n" +
		"DB=postgres://me:pass-w0rd@db/shop\r\nSTRIPE=sk_live_4eC39HqLyjWDarjtT1\r\nNODE_ENV=development\r\n" +
		"SMTP_PW=mail-w0rd\r\n" +
		"SECRET_KEY=change-me-now\r\nKEY=\"-----BEGIN PRIVATE KEY-----\r\nMIIEvQ\r\nIBADAN==\r\n-----END PRIVATE KEY-----\""
	var own Set
	set := own.With("file", InFile(file, "SECRET_KEY=change-me-now\n"))
	own.Add("later", "added-later-1")
	const mask = "[hidden secret: file]"
	for printed, shown := range map[string]string{
		"{'API_KEY': 'sk-first-1'}":           "{'API_KEY': '" + mask + "'}",
		"old-one-22 DB_PASSWORD=hunter2":      mask + " " + mask,
		"postgres://me:pass-w0rd@db/shop":     "postgres://me:" + mask + "@db/shop",
		"sk_live_4eC39HqLyjWDarjtT1":          mask,
		"+MIIEvQ\n+IBADAN==\n":                "+" + mask + "\n",
		"NODE_ENV=development, change-me-now": "NODE_ENV=development, change-me-now",
		`"MIIEvQ\nIBADAN=="`:                  `"` + mask + `"`,
		"Basic bWU6cGFzcy13MHJk":              "Basic bWU6" + mask,
		"mail-w0rd":                           mask,
		"added-later-1":                       "[hidden secret: later]",
	} {
		assert.Equal(t, shown, set.Mask(printed))
	}
	assert.Equal(t, "sk-first-1", own.Mask("sk-first-1"))
	assert.Equal(t, mask, own.MaskIn("KEY="+mask))
}

func FuzzInFile(f *testing.F) {
	f.Add("A_KEY='x\n#=\nPRIVATE KEY-----\na\n-----END")
	f.Fuzz(func(t *testing.T, text string) { assert.NotContains(t, InFile(text, ""), "") })
}
