package wekaca;

/** The message kinds of {@code weka_ca.bridge.protocol}. A constant's ordinal is its value on the wire. */
enum MessageKind { OK, ERROR, CACHE_MISS, WARM_UP, VALIDATE, FIT, LOAD, PREDICT }
