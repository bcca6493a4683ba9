package llm

import (
	"errors"
	"time"
)

// Fault classifies a failed request by what can be done about it.
type Fault int

const (
	// Rejected means that the same request would fail again.
	Rejected Fault = iota
	// Transient covers the network, server errors, and replies that stall or break off.
	Transient
	// RateLimited passes with time.
	RateLimited
	// Overflow means that the request does not fit the model's context window.
	Overflow
	// Unauthorized means that the credential is missing, wrong or expired.
	Unauthorized
	// Billing means that the credit or quota is spent.
	Billing
	// Refused means that the model, or a filter of its provider, would not answer.
	Refused
)

func (f Fault) String() string {
	return [...]string{"rejected", "transient", "rate limited", "overflow", "unauthorized", "billing", "refused"}[f]
}

// Error is a failed request.
type Error struct {
	Fault Fault
	// Status is the HTTP status, or 0.
	Status int
	// Message is for people. It never holds a credential.
	Message string
	// RetryAfter is the wait that the server asked for, or 0.
	RetryAfter time.Duration
	Cause      error
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.Cause }

// FaultOf classifies any error; one that is no *Error counts as Rejected.
func FaultOf(err error) Fault {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Fault
	}
	return Rejected
}
