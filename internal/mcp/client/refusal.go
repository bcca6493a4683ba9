package client

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"archimedes/internal/mcp/signin"
)

const maxExcuseBytes = 4 << 10

// errSessionGone says that a request was turned away unread, so it is safe to send it again in a new session.
var errSessionGone = errors.New("the server has forgotten the session")

// refusal returns an error for an answer of which the SDK would drop the reason, or make the end of all calls.
func (e *endpoint) refusal(request *http.Request, response *http.Response) error {
	status := response.StatusCode
	switch spec := e.conn.server.spec; {
	case status == http.StatusUnauthorized && spec.Provider != "":
		return fmt.Errorf("it refused the credential of %s; try /login %[1]s", spec.Provider)
	case status == http.StatusUnauthorized:
		return fmt.Errorf("%w: it refused the credentials in %s", signin.ErrNeeded, spec.Source)
	case status < http.StatusBadRequest || request.Method != http.MethodPost:
		return nil
	}
	excuse, _ := io.ReadAll(io.LimitReader(response.Body, maxExcuseBytes))
	if request.Header.Get("Mcp-Session-Id") != "" {
		// The reference servers say so with a 400. In other words, one may come from a tool that has run.
		says := func(words string) bool {
			return status == http.StatusBadRequest && bytes.Contains(bytes.ToLower(excuse), []byte(words))
		}
		if status == http.StatusNotFound || says("no valid session id") {
			e.conn.expire()
			return errSessionGone
		} else if says("session") {
			e.conn.expire()
		}
	}
	message, _ := jsonrpc.DecodeMessage(excuse)
	if answer, ok := message.(*jsonrpc.Response); ok && answer.Error != nil {
		if status != http.StatusTooManyRequests && status < http.StatusInternalServerError {
			response.Body.Close()
			response.Body = io.NopCloser(bytes.NewReader(excuse))
			return nil
		}
		excuse = []byte(answer.Error.Error())
	}
	reason := strings.TrimSpace(strings.ToValidUTF8(string(excuse), ""))
	if reason == "" || strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") {
		return fmt.Errorf("it answered %d %s", status, http.StatusText(status))
	}
	return fmt.Errorf("it answered %d %s: %s", status, http.StatusText(status), reason)
}
