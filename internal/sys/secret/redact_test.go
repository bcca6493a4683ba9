package secret

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRedactLeavesOutSecretsAlone(t *testing.T) {
	const example = "SECRET_KEY=change-me-now\n"
	for _, settings := range []string{
		"PORT=3000\n\n# The key of the shop\nNODE_ENV=development\nMODEL=gpt-4o-2024-08-06",
		"\ufeffAUTH_ENABLED=true\r\nTOKEN_TTL=3600\r\nNEXTAUTH_URL=http://localhost:3000\r\nAUTH_AUDIENCE=my-own-shop\r\n",
		"API_KEY=\nJWT_SECRET=secret\nSECRET_KEY='change-me-now'\nTLS_KEY=./site.key\nTOKEN=${OTHER}\nBYPASS=true",
		"NEXT_PUBLIC_ANON_KEY=4eC39HqLyjWDarjtT1\nVITE_MAPS_KEY=4eC39HqLyjWDarjtT2",
		"DATABASE_URL=postgres://me:S3CRET-word@localhost:5432/shop\nPOSTGRES_PASSWORD=S3CRET-word",
		"DB_HOST=127.0.0.1\nDB_PASSWORD=S3CRET\nPGPASSWORD=S3CRET\nREDIS_URL=redis://:S3CRET@[::1]:6379",
		"-----BEGIN CERTIFICATE-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n-----END CERTIFICATE-----\n",
		"DB_HOST=mysql\nDB_PASSWORD=S3CRET\nMAIL_PASSWORD=null\nSHOW_PASSWORD=true\nQUEUE=amqp://me:S3CRET@rabbitmq:5672//",
		"DB_HOST=localhost\nDB_PASSWORD=S3CRET\nDATABASE_URL=\"postgresql://${DB_USER}:${DB_PASSWORD}@${DB_HOST}/shop\"",
		"A=Host=localhost;Password=S3CRET\nB=me:S3CRET@tcp(127.0.0.1:3306)/shop\nC=postgres://me:S3%#T@localhost/shop",
		"GIT_SHA=9f86d081884c7d659a2f\nDATA_DIR=/srv/MyBigProject2024Edition\nGOOGLE_CLIENT_ID=1-9f86d081884c7d659a2f",
		"GOOGLE_APPLICATION_CREDENTIALS=secrets/sa.json\nTOKEN_EXPIRY=30 minutes\nAWS_SECRET_REGION=eu-west-1",
		"SUPABASE_ANON_KEY=4eC39HqLyjWDarjtT1\nAPI_KEY= # ask for one\n# API key: see https://example.com/settings/keys",
	} {
		assert.Equal(t, settings, Redact(settings, example))
	}
	for _, secrets := range []string{
		"\ufeffexport API_KEY=\"sk-S3CRET-1\" # ours\r", "  stripe = sk_live_S3CRETqLyjWDarjtT1", "# OLD_TOKEN = S3CRET-one-22",
		"# the old one was S3CRETqLyjWDarjtT1", "SMTP_PASS=S3CRET", "SECRET_KEY_BASE: S3CRET-word", "ADMIN_PASSWORD=$S3CRET",
		"DB=postgres://me:S3CRET@db.example.com/shop\nPOSTGRES_PASSWORD=S3CRET",
		"DB=mongodb://me:S3CRET@a.example.com:1,b.example.com:2/shop", "DB=Server=db.example.com;Password=S3CRET;",
		"DB_HOST=db.example.com\nDB_PASS=S3CRET", "HOOK=https://example.com/T0/S3CRETqLyjWDarjtT1",
		"ACCOUNT='{\n  \"key\": \"S3CRETqLyjWDarjtT1\"\n}'",
		`SIGNING="-----BEGIN RSA PRIVATE KEY-----\nS3CRET\n-----END RSA PRIVATE KEY-----"`,
		"SIGNING=\"-----BEGIN PRIVATE KEY-----\nS3CRET==\n-----END PRIVATE KEY-----\"",
		"-----BEGIN OPENSSH PRIVATE KEY-----\nS3CRET\nS3CRET=\n-----END OPENSSH PRIVATE KEY-----",
		"DATABASE_PUBLIC_URL=postgres://me:S3CRET@db.example.com/shop", "PUBLIC_BUCKET_SECRET_KEY=S3CRET-word",
		"SUPABASE_DB_PASSWORD=S3CRET", "PGHOST=db.example.com\nDB_PASSWORD=S3CRET", "DB_PASSWORD_PROD=S3CRET-word",
		"DB_PASSWORD=S3CRET\nURL=postgres://me:${DB_PASSWORD}@db.example.com/shop", "API_KEY_2=S3CRET-word",
		"DB=postgres://me:12#S3CRET/@db.example.com/shop", "DB=me:S3CRET@tcp(db.example.com:3306)/shop",
		"STORE=AccountName=a;AccountKey=S3CRET/a+b==", "STRIPE_KEY=${STRIPE_KEY:-sk-S3CRET-1}", "A=1 B_KEY=S3CRET-word",
		"A=1 # was S3CRETqLyjWDarjtT1", "declare -x API_KEY=S3CRET-word", "API_KEY ?= S3CRET-word", "S3CRETqLyjWDarjtT1",
		"API_KEY=first-half-1\\\r\nS3CRET", `ACCOUNT="{"type":"a","password":"S3CRET"}"`, `  "apiKey": "S3CRET-word",`,
		"# DB=postgres://me:S3CRET@db.example.com/shop", "HOOK=https://example.com/?token=S3CRET-word",
	} {
		redacted := Redact(secrets+"\nPORT=1\n", example)
		assert.NotContains(t, redacted, "S3CRET", secrets)
		assert.True(t, strings.HasSuffix(redacted, "\nPORT=1\n"), redacted)
		assert.Equal(t, redacted, Redact(redacted, example), "a build may leave a copy in the project")
	}
	assert.Equal(t, "# A\n# withheld: API_KEY\nB=2\n", Redact("# A\nAPI_KEY=sk-first-1\nB=2\n", ""))
	assert.Equal(t, "A=1\n\nB=2\n", Redact("A=1\nAPI_KEY=sk-first-1\nB=2\n", ""))
	assert.Equal(t, "A='1'\n", Redact("A='1' # API_KEY=sk-first-1\n", ""))
	assert.Empty(t, Redact("\xff\xfeP\x00W\x00D\x00=\x00x\x00", ""))
}

func TestRedactReadsAValueOfManyPairsOnce(t *testing.T) {
	text := strings.Repeat("a=", 20_000)
	assert.Equal(t, text, Redact(text, ""))
}

func FuzzRedact(f *testing.F) {
	f.Add("A_KEY='x\n#=\nB=\"\\")
	f.Fuzz(func(t *testing.T, text string) {
		if !strings.Contains(text, "S3CRET") {
			assert.NotContains(t, Redact("API_KEY=sk-S3CRET-1\n"+text, ""), "S3CRET")
		}
	})
}
