import { signIn } from "../api.js";
import { html, useState } from "../ui.js";
import { Brand } from "./header.js";

export function SignIn() {
  const [refused, setRefused] = useState(false);
  async function submit(event) {
    event.preventDefault();
    if (await signIn(event.target.elements.token.value.trim())) location.reload();
    else setRefused(true);
  }
  return html`
    <main>
      <form class="panel sign-in" onSubmit=${submit}>
        <h1><${Brand} /></h1>
        <label>Access token <input name="token" type="password" autocomplete="current-password" required /></label>
        ${refused && html`<p class="down" role="alert">That token was not accepted.</p>`}
        <button class="primary">Open the dashboard</button>
      </form>
    </main>
  `;
}
