// Package auth holds keys: where they come from, the check of a request, and hiding them in text.
package auth

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"
)

const (
	// CacheFor is how long a key from a Source is used before it is read again.
	CacheFor = time.Minute
	// rereadGap spaces the reads that unknown keys cause, so that guessing cannot flood the store.
	rereadGap = 250 * time.Millisecond
	// readTimeout keeps a stalled store from using up the time of the request.
	readTimeout = 5 * time.Second
)

// ErrNoKey reports that no usable key is configured.
var ErrNoKey = errors.New("no key is configured")

// Keys is a key, and the one it replaced while that is still accepted.
type Keys struct {
	Current       string
	Previous      string
	PreviousUntil time.Time
}

// A Source reads keys from a store. Its errors must not hold a key.
type Source func(context.Context) (Keys, error)

// A Keyring holds one secret, fixed or cached from a Source. A nil Keyring holds none.
type Keyring struct {
	source Source

	reading  sync.Mutex // held while the source is asked
	triedAt  time.Time
	failedAt time.Time
	err      error

	mu     sync.Mutex
	keys   Keys
	readAt time.Time // when the read that gave keys began
}

// Static returns a keyring with a fixed key, or nil if the key is not usable.
func Static(key string) *Keyring {
	if key = usable(key); key == "" {
		return nil
	}
	return &Keyring{keys: Keys{Current: key}}
}

// Cached returns a keyring that reads source on first use and then every [CacheFor].
func Cached(source Source) *Keyring { return &Keyring{source: source} }

// usable trims what editors and shells add to a key. A CloudFormation reference that was never
// resolved, as under `sam local`, is text that anyone could guess, so it counts as no key.
func usable(key string) string {
	if strings.Contains(key, "{{resolve:") {
		return ""
	}
	return strings.TrimSpace(key)
}

// Current returns the key to send to others. Without one, the error is [ErrNoKey].
func (k *Keyring) Current(ctx context.Context) (string, error) {
	keys, err := k.read(ctx, wallClock().Add(-CacheFor))
	return keys.Current, err
}

// Known returns the secrets that the keyring holds now, for [Redact].
func (k *Keyring) Known() []string {
	if k == nil {
		return nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	return []string{k.keys.Current, k.keys.Previous}
}

// read returns keys that were read after since.
func (k *Keyring) read(ctx context.Context, since time.Time) (Keys, error) {
	if k == nil {
		return Keys{}, ErrNoKey
	}
	if k.source == nil {
		return k.keys, nil
	}
	if keys, ok := k.cached(since); ok {
		return keys, nil
	}
	arrived := wallClock()
	k.reading.Lock()
	defer k.reading.Unlock()
	if keys, ok := k.cached(since); ok {
		return keys, nil
	}
	if k.err != nil && k.failedAt.After(arrived) {
		return Keys{}, k.err // Those who queued behind a failed read share its failure.
	}
	// Waiting out the gap, where refusing would be quicker, is what lets a new key work at once.
	time.Sleep(min(rereadGap, k.triedAt.Add(rereadGap).Sub(wallClock())))
	k.triedAt = wallClock()
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	keys, err := k.source(ctx)
	keys.Current, keys.Previous = usable(keys.Current), usable(keys.Previous)
	if err == nil && keys.Current == "" {
		err = ErrNoKey
	}
	if k.err = err; err != nil {
		k.failedAt = wallClock()
		return Keys{}, err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.keys, k.readAt = keys, k.triedAt
	return keys, nil
}

func (k *Keyring) cached(since time.Time) (Keys, bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.keys, k.readAt.After(since)
}

// wallClock drops the monotonic reading, which may stand still while Lambda freezes the process.
func wallClock() time.Time { return time.Now().Round(0) }
