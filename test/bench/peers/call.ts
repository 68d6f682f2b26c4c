import { Pool } from "undici";

const pool = new Pool(process.env.STUB_URL, { connections: 1024 });
const request = JSON.parse(process.env.JEV_REQUEST);

/** The very request that worthit makes, with this event's text in it. */
export async function callJev(event) {
  const state = { ...request.state, message: { ...request.state.message, text: event.data.text } };
  const { body } = await pool.request({
    method: "POST",
    path: "/v1/systemone",
    headers: { authorization: "Bearer simulated-bench", "content-type": "application/json" },
    body: JSON.stringify({ ...request, state }),
  });
  return body.json();
}
