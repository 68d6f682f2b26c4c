/** The keys of Postgres's advisory locks. They stand together so that no two collide. Every version must use the same ones. */
export const LOCKS = {
  migration: 8_675_311,
  night: 8_675_312,
  erasure: 8_675_313,
  signals: 8_675_314,
  permits: 8_675_315,
  queueTurns: 8_675_316,
  cascades: 8_675_317,
  login: 8_675_318,
};
