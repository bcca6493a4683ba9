package signin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"archimedes/internal/provider/oauth"
	"archimedes/internal/sys/jsonx"
)

const (
	requestPatience = 30 * time.Second
	maxReplyBytes   = 1 << 20
)

// requester sends OAuth's own requests.
type requester struct{ client *http.Client }

// request names only the host in its errors, as the rest of a server's URL may be a secret.
func (h *requester) request(
	ctx context.Context, method, address string, header http.Header, body string, read func(*http.Response) error,
) error {
	ctx, cancel := context.WithTimeoutCause(ctx, requestPatience, errors.New("no answer within 30 s"))
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
	if err != nil {
		return fmt.Errorf("reach %s: %w", origin(address), withoutURL(err))
	}
	req.Header = header
	resp, err := h.client.Do(req)
	if err != nil {
		return fmt.Errorf("reach %s: %w", origin(address), withoutURL(err))
	}
	defer resp.Body.Close()
	return read(resp)
}

func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

func decode(resp *http.Response, into ...any) error {
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxReplyBytes))
	for _, v := range into {
		// The decoder's error may quote a token.
		if err == nil && jsonx.Unmarshal(body, v) != nil {
			err = errors.New("the provider's answer is not the JSON that OAuth specifies")
		}
	}
	return err
}

// post returns an *oauth.Refusal for an error of the provider's, which some send with status 200.
func (h *requester) post(ctx context.Context, address string, header http.Header, body string, reply any) error {
	header.Set("Accept", "application/json")
	return h.request(ctx, http.MethodPost, address, header, body, func(resp *http.Response) error {
		var failure struct {
			Code        string `json:"error"`
			Description string `json:"error_description"`
		}
		err := decode(resp, &failure, reply)
		if failure.Code != "" || resp.StatusCode >= http.StatusMultipleChoices {
			reason := strings.Trim(fmt.Sprintf("%.100s: %.300s", failure.Code, failure.Description), ": ")
			return &oauth.Refusal{Status: resp.StatusCode, Reason: reason}
		}
		return err
	})
}
