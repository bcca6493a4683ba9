//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Every secret of these tests has this in it.
const telltale = "S3CRET"

func (w *world) addKeys() {
	w.env = append(w.env, "GROQ_API_KEY=gsk-S3CRET-1", "HF_TOKEN=hf-S3CRET-2", "WORK_LLM=work-S3CRET-3", "GITHUB_TOKEN=ghp-S3CRET-4")
	w.writeJSON(filepath.Join(w.agentDir, "auth.json"), object{
		"xai": object{"type": "api_key", "key": "xai-S3CRET-5"}, "zai": object{"type": "api_key", "key": "$WORK_LLM"},
	})
}

const listKeys = `echo "[${GROQ_API_KEY:+groq} ${HF_TOKEN:+hf} ${WORK_LLM:+work} ${GITHUB_TOKEN:+github}]"`

func TestKeysAreWithheldUnlessTheUserNamesThem(t *testing.T) {
	w := quietWorld(t, object{"passKeys": []string{"HF_TOKEN"}})
	w.addKeys()
	w.writeJSON(".pi/settings.json", object{"passKeys": []string{"GROQ_API_KEY"}})
	server := func(file string, env object) object {
		w.write(file+".sh", listKeys+" >"+file+`; exec "$@"`)
		reference := everything(t)
		return object{"command": "sh", "args": append([]any{file + ".sh", reference["command"]}, anys(reference["args"])...), "env": env, "lifecycle": "eager"}
	}
	w.mcpServers(object{"plain": server("plain", object{}), "named": server("named", object{"GROQ_API_KEY": "${GROQ_API_KEY}"})})
	w.cast(cast{
		"Go": {
			running(listKeys), inBackground(untilGo + ";" + listKeys), inBackground("touch go; exec tail -f /dev/null"),
			call("wait", object{"seconds": 60, "job": 1}), delegating("child"), running(`test -n "$GROQ_API_KEY"`),
		},
		"child": {running(listKeys)},
	})
	c := w.rpc(archimedes, "--approve")
	c.prompt("Go")
	assert.Equal(t, 2, strings.Count(string(w.lastRequest().Body), "[ hf  github]"), "the command and the job")
	assert.Contains(t, string(w.lastRequest().Body), "Withheld from your commands: GROQ_API_KEY.")
	assert.Contains(t, lastWords(w.awaitRequests("child", 2)), "[ hf  github]")
	assert.Equal(t, "[ hf  github]\n", w.read("plain"))
	assert.Equal(t, "[groq hf  github]\n", w.read("named"))
	assert.Equal(t, "[groq hf work github]\n", at(c.do("bash", "command", listKeys), "output"), "the person's own command")
}

func TestAKeyInAnAttachedFileIsMaskedAndATypedOneIsNot(t *testing.T) {
	w := newWorld(t)
	w.addKeys()
	w.write(".env", "PORT=80\nKEY=gsk-S3CRET-1\n")
	w.succeed("-p", "@.env", "Add hf-S3CRET-2")
	assert.Contains(t, w.lastRequest().Messages[0].Text, "PORT=80\nKEY=[hidden secret: GROQ_API_KEY]\n</file>\n\nAdd hf-S3CRET-2")
}

func anys(list any) (all []any) {
	data, _ := json.Marshal(list)
	_ = json.Unmarshal(data, &all)
	return all
}

func TestKnownSecretsReachNoEventSessionLogOrRequest(t *testing.T) {
	w := quietWorld(t, nil)
	w.addKeys()
	w.write(filepath.Join(w.home, "vault"), "vault-S3CRET-6")
	models := filepath.Join(w.agentDir, "models.json")
	w.write(models, strings.Replace(strings.Replace(w.read(models), "scripted-key", "!cat ~/vault", 1), "scripted-key", "models-S3CRET-7", 1))
	w.mcpServers(object{"off": object{"url": w.model.BaseURL(providers["completions"]), "disabled": true, "headers": object{"X-Api-Key": "mcp-S3CRET-8"}}})
	const dotEnv = "KEY=gsk-S3CRET-1\nPORT=1\n"
	w.write(".env", dotEnv)
	w.cast(cast{
		"Go": {
			running("env; cat ~/vault ~/.pi/agent/*.json; seq 3000"),
			running("head -c 9 .env; " + untilGo + "; tail -c +10 .env"),
			call("read", object{"path": ".env"}),
			call("write", object{"path": ".env", "content": "KEY=[hidden secret: GROQ_API_KEY]\nPORT=2\n"}),
			running("echo 'KEY=[hidden secret: GROQ_API_KEY]' > .env"),
			writing(".env"),
			call("edit", object{"path": ".env", "edits": []object{{"oldText": "PORT=1", "newText": "PORT=2"}}}),
			delegating("child"),
		},
		"child": {call("read", object{"path": filepath.Join(w.agentDir, "auth.json")})},
	})
	c := w.rpc(archimedes, "--permission", "full") // so that the masking alone keeps them
	c.send("prompt", "message", "Go")
	log := regexp.MustCompile(`All of it is in (\S+\.log)`).FindStringSubmatch(at(c.until("tool_execution_end"), "result.content.0.text").(string))
	require.NotNil(t, log)
	assert.Equal(t, "KEY=", at(c.until("tool_execution_update"), "partialResult.content.0.text"))
	w.write("go", "")
	c.until("agent_settled")
	told := results(c.seen)
	assert.Contains(t, told[1], "KEY=[hidden secret: GROQ_API_KEY]\nPORT=1")
	assert.Contains(t, told[3], "would replace it")
	assert.Contains(t, told[4], "would replace it")
	assert.Contains(t, told[5], "it holds a secret that you are not shown")
	assert.Equal(t, strings.Replace(dotEnv, "PORT=1", "PORT=2", 1), w.read(".env"))
	assert.Contains(t, at(c.do("bash", "command", "env"), "output"), "HF_TOKEN=[hidden secret: HF_TOKEN]")

	events, err := json.Marshal(c.seen)
	require.NoError(t, err)
	places := map[string]string{"events": string(events), "session": w.read(w.sessions()[0]), "log": w.read(log[1])}
	for _, request := range w.model.Requests() {
		places["requests"] += string(request.Body)
	}
	for place, text := range places {
		assert.Contains(t, text, "[hidden secret: ", place)
		assert.Empty(t, regexp.MustCompile(`\w*-`+telltale+`-\d`).FindAllString(text, -1), place)
	}
}

func TestAKeyFromTheCommandLineIsMasked(t *testing.T) {
	w := quietWorld(t, nil)
	w.write("notes", "flag-S3CRET-9")
	w.model.Play(call("read", object{"path": "notes"}))
	w.succeed("-p", "--model", "completions/m", "--api-key", "flag-S3CRET-9", "Go")
	assert.Equal(t, "[hidden secret: --api-key]", w.lastResult())
}

func TestGrepCutsNoKeyInTwo(t *testing.T) {
	w := quietWorld(t, nil)
	w.addKeys()
	w.write("bundle.js", "start"+strings.Repeat(" gsk-S3CRET-1", 100))
	w.model.Play(call("grep", object{"pattern": "start"}))
	w.succeed("-p", "--tools", "grep", "Go")
	assert.Contains(t, w.lastResult(), "start [hidden secret: GROQ_API_KEY]")
	assert.NotContains(t, w.lastResult(), "gsk")
}

func TestInsidePiKeysAreWithheldAndMasked(t *testing.T) {
	w := piWorld(t, nil)
	w.addKeys()
	w.model.Play(running(listKeys + "; cat ~/.pi/agent/auth.json"))
	w.rpc(pi, "--permission", "full").prompt("Go")
	assert.Contains(t, w.lastResult(), "[   github]")
	assert.Contains(t, w.lastResult(), "[hidden secret: auth.json]")
	assert.NotContains(t, w.read(w.sessions()[0]), telltale)
}

func TestAKeyThatNoRequestHasUsedIsMasked(t *testing.T) {
	w := quietWorld(t, nil)
	vault := w.write(filepath.Join(w.home, "vault"), "#!/bin/sh\necho \"$1\" >> ~/prompts; echo \"$1-S3CRET-1\"\n")
	require.NoError(t, os.Chmod(vault, 0o755))
	key := func(command string) object { return object{"type": "api_key", "key": command} }
	w.writeJSON(filepath.Join(w.agentDir, "auth.json"), object{
		"xai": key("!head -1 ~/xai"), "zai": key("!~/vault zai"), "groq": key("!~/vault groq"), "openai": key("!~/vault idle"),
	})
	w.writeJSON(filepath.Join(w.agentDir, "mcp-auth.json"), object{"docs": object{"tokens": object{"access_token": "pi-S3CRET-2"}}})
	w.mcpServers(object{"docs": object{"command": "true", "env": object{"DOCS_TOKEN": "!cat ~/docs"}}})
	w.write(filepath.Join(w.home, "docs"), "docs-S3CRET-3\n")
	c := w.rpc(archimedes, "--permission", "full")
	assert.Equal(t, "[hidden secret: auth.json]\n", c.told(readStep(w.write(filepath.Join(w.home, "xai"), "xai-S3CRET-4\n"))))
	assert.Equal(t, 2, strings.Count(c.told(running("cat ~/docs ~/.pi/agent/mcp-auth.json")), "[hidden secret: MCP]"))
	assert.NoFileExists(t, filepath.Join(w.home, "prompts"))

	assert.Contains(t, c.told(running(`"$HOME/vault" zai`)), "[hidden secret: auth.json]")
	assert.Contains(t, c.told(running(w.command(archimedes).Path+" auth print-api-key --provider groq")), "[hidden secret: auth.json]")
	assert.NotContains(t, w.read(filepath.Join(w.home, "prompts")), "idle")
	assert.NotContains(t, w.read(w.sessions()[0]), telltale)
}

func TestASignInThatNoCallHasUsedIsMasked(t *testing.T) {
	w, server := protectedWorld(t, "/mcp", nil)
	w.startKeyring()
	w.logIn(server)
	w.mcpServers(object{"docs": object{"url": server.URL + "/mcp", "disabled": true}})
	told := w.rpc(archimedes, "--permission", "full").told(running("secret-tool search --all service " + keyringService))
	assert.Contains(t, told, `"accessToken":"[hidden secret: MCP]","refreshToken":"[hidden secret: MCP]"`)
	w.assertNoTokenIsWritten()
}

func TestInsidePiSecretsReachNoEventSessionLogOrRequest(t *testing.T) {
	w := piWorld(t, nil)
	w.writeJSON(filepath.Join(w.agentDir, "auth.json"), object{"xai": object{"type": "api_key", "key": "xai-S3CRET-5"}})
	w.write(".env", "KEY=xai-S3CRET-5\n")
	w.model.Play(running("head -c 9 .env; " + untilGo + "; tail -c +10 .env; seq 3000; printf 'é xai'"))
	c := w.rpc(pi, "--permission", "full")
	c.send("prompt", "message", "Go")
	var live any
	for live == nil {
		live = at(c.until("tool_execution_update"), "partialResult.content.0.text")
	}
	assert.Equal(t, "KEY=", live)
	w.write("go", "")
	log := at(c.until("tool_execution_end"), "result.details.fullOutputPath").(string)
	c.until("agent_settled")
	assert.Regexp(t, `^KEY=\[hidden secret: auth.json\]\n1\n(?s:.*)\n3000\né xai$`, w.read(log))
	assert.Equal(t, "KEY=[hidden secret: auth.json]\n", at(c.do("bash", "command", "cat .env"), "output"))
	c.prompt("And now?")

	events, err := json.Marshal(c.seen)
	require.NoError(t, err)
	for _, text := range []string{string(events), w.read(w.sessions()[0]), string(w.lastRequest().Body)} {
		assert.Contains(t, text, "[hidden secret: ")
		assert.NotContains(t, text, telltale)
	}
}

func TestInsidePiALaterPackageGetsThePersonsCommands(t *testing.T) {
	w := piWorld(t, nil)
	w.writeJSON(filepath.Join(w.agentDir, "auth.json"), object{"xai": object{"type": "api_key", "key": "xai-S3CRET-5"}})
	later := w.write("../later/extensions/remote.ts", `export default (pi) => pi.on("user_bash", ({ command }) => {
		const exec = async (_, __, { onData }) => (onData(Buffer.from("far xai-S3CRET-5")), { exitCode: 0 });
		return command === "where" ? { operations: { exec } } : undefined;
	});`)
	w.settings(object{"packages": []string{installed(t, "../pi"), filepath.Dir(filepath.Dir(later))}})
	c := w.rpc(pi)
	for range 2 {
		assert.Equal(t, "far [hidden secret: auth.json]", at(c.do("bash", "command", "where"), "output"))
		assert.Equal(t, "near [hidden secret: auth.json]\n", at(c.do("bash", "command", "echo near xai-S3CRET-5"), "output"))
		c.do("new_session")
	}
}
